"""Who may work: invitations, trust and revocation."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation import leasing
from annotation.models import Worker, new_link_key
from annotation.stages.base import Stage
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
    defaults = {"name": user.username, "trusted": True}
    return project.workers.get_or_create(user=user, defaults=defaults)[0]


def revoke_link(worker: Worker) -> None:
    """Their answers stay. The slots that they hold return at once."""
    worker.revoked_at = timezone.now()
    worker.save(update_fields=["revoked_at"])
    leasing.release_pages(worker.assignments.all())


def reissue_link(worker: Worker) -> None:
    """A new link for the same worker, so that they cannot vote twice. The old one is dead."""
    worker.link_key, worker.revoked_at = new_link_key(), None
    worker.save(update_fields=["link_key", "revoked_at"])


def set_trust(worker: Worker, *, trusted: bool) -> None:
    worker.trusted = trusted
    worker.save(update_fields=["trusted"])


def count_eligible(project: Project, stage: Stage) -> int:
    """Invited workers whom the stage admits, and every curator."""
    rules = project.rules
    invited = project.workers.filter(user=None, revoked_at=None)
    return sum(stage.admits(worker, rules) for worker in invited) + project.members.count()
