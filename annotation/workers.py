"""Inviting workers, and their links."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation import leasing
from annotation.models import Worker
from annotation.models.workers import new_link_key
from datasets.models import Project
from jobs.errors import Refusal


def needs_rule_choice(project: Project) -> bool:
    """Whether a single stranger's vote would settle a label without anyone having chosen that."""
    return project.rules.one_vote_settles and not project.one_vote_crowd_confirmed


def confirm_one_vote_crowd(project: Project) -> None:
    project.one_vote_crowd_confirmed = True
    project.save(update_fields=["one_vote_crowd_confirmed"])


@transaction.atomic
def invite_workers(project: Project, names: list[str]) -> list[Worker]:
    if needs_rule_choice(project):
        raise Refusal("Choose first which rule invited workers should work under.")
    if not project.rules.consent.contact:
        raise Refusal("Give a contact first: workers must know whom to ask about the study.")
    taken = {name.casefold() for name in project.workers.values_list("name", flat=True)}
    for name in names:
        # A second link for the same person would be a second vote.
        if name.casefold() in taken:
            raise Refusal(
                f"There is already a worker named “{name}”. Send them their link again, "
                "or use another name for another person."
            )
        taken.add(name.casefold())
    return Worker.objects.bulk_create(Worker(project=project, name=name) for name in names)


def curator_as_worker(project: Project, user: User) -> Worker:
    worker, _ = project.workers.get_or_create(user=user, defaults={"name": user.username})
    # They lost the role once, and have it again.
    if worker.revoked_at and not worker.voided_at:
        reissue_link(worker, curator=user)
    return worker


def revoke_link(worker: Worker, *, curator: User) -> None:
    """Their answers stay. The slots that they hold return at once."""
    worker.revoked_at = timezone.now()
    worker.save(update_fields=["revoked_at"])
    worker.log("link revoked", "", actor=curator)
    leasing.release_pages(worker.assignments.all())


def reissue_link(worker: Worker, *, curator: User) -> None:
    """A new link for the same worker, so that they cannot vote twice. The old one is dead."""
    if worker.erased_at:
        raise Refusal("Their identity was erased, so nobody can be given this worker's link.")
    worker.link_key, worker.revoked_at = new_link_key(), None
    worker.save(update_fields=["link_key", "revoked_at"])
    worker.log("link replaced", "", actor=curator)
