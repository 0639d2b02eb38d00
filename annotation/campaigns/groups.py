"""Keeps a campaign's groups on the marketplace in step with workers' standing here."""

import random
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from annotation.campaigns.task_progress import can_work
from annotation.marketplaces.base import RemoteMarketplace
from annotation.models import Campaign, GroupMember, Standing, Task
from annotation.stages import STAGES
from annotation.workers import consent

Group = GroupMember.Group


class Change(NamedTuple):
    group: str
    worker_id: int
    is_member: bool


def changes_due(campaign: Campaign) -> list[Change]:
    wanted = _wanted(campaign)
    rows = campaign.members.values_list("group", "worker_id", "is_certain")
    is_certain = {(group, worker_id): certain for group, worker_id, certain in rows}
    changes = [Change(*member, True) for member in wanted if not is_certain.get(member)]
    changes += [Change(*member, False) for member in is_certain.keys() - wanted]
    # So that no change which keeps failing is always first.
    return random.sample(changes, len(changes))


def apply(change: Change, campaign: Campaign, market: RemoteMarketplace) -> None:
    member, _ = campaign.members.update_or_create(
        group=change.group, worker_id=change.worker_id, defaults={"is_certain": False}
    )
    group_id = campaign.remote_ids[change.group]
    market.set_member(group_id, member.worker.external_id, is_member=change.is_member)
    if change.is_member:
        campaign.members.filter(pk=member.pk).update(is_certain=True)
    else:
        member.delete()


def _wanted(campaign: Campaign) -> set[tuple[str, int]]:
    stage, project = STAGES[campaign.stage], campaign.project
    theirs = Task.objects.filter(worker=OuterRef("pk"))
    # An id that was only ever claimed may be nobody's.
    is_real = Exists(theirs.filter(Q(is_verified=True) | Q(submitted_at__isnull=False)))
    workers = project.workers.filter(is_real, marketplace=campaign.marketplace, erased_at=None)

    def stand(state: Standing.State) -> Exists:
        return Exists(Standing.objects.filter(worker=OuterRef("pk"), stage=stage.name, state=state))

    has_left = Q(voided_at__isnull=False) | Q(withdrawn_at__isnull=False)
    excluded = set(workers.filter(has_left | stand(Standing.State.SUSPENDED)))
    # They would take task after task with nothing in it for them.
    ran_out = workers.filter(Exists(theirs.filter(campaign=campaign, is_cut_short=True)))
    excluded |= {
        worker
        for worker in ran_out.select_related("consent")
        if consent.is_current(worker, project.rules) and not can_work(worker, stage)
    }
    qualified = workers.filter(stand(Standing.State.QUALIFIED)).exclude(has_left)
    return {(Group.EXCLUDED, w.pk) for w in excluded} | {(Group.QUALIFIED, w.pk) for w in qualified}
