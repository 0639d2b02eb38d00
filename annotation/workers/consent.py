"""A worker's consent: giving it, and taking it back."""

from enum import StrEnum

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import ConsentVersion, Report, Worker
from common.errors import Refusal
from datasets.models import Project
from datasets.study.rules import Rules

REMOVAL_REQUEST = "They withdrew, and ask for their answers to be removed from the dataset."


class Removal(StrEnum):
    """Of a worker's answers, at their own wish."""

    NOT_ASKED = "not_asked"
    ASKED = "asked"
    DONE = "done"


def current_version(project: Project) -> ConsentVersion:
    """Numbered when a worker is first shown it."""
    document = project.rules.consent.model_dump()
    latest = project.consent_versions.order_by("-number").first()
    if latest and latest.document == document:
        return latest
    number = latest.number + 1 if latest else 1
    return project.consent_versions.get_or_create(number=number, defaults={"document": document})[0]


def is_current(worker: Worker, rules: Rules) -> bool:
    """Curators wrote the text, and are not asked."""
    agreed = worker.consent and worker.consent.document
    return worker.is_curator or agreed == rules.consent.model_dump()


@transaction.atomic
def accept(worker: Worker, *, number: int) -> None:
    version = current_version(worker.project)
    if version.number != number:
        raise Refusal("The text has just changed. Please read it again.")
    if worker.consent != version:
        worker.consent, worker.withdrawn_at = version, None
        worker.save(update_fields=["consent", "withdrawn_at"])
        worker.log("consented", f"To version {number}.")
        # Or a curator would go on to undo the work of someone who has come back.
        if _requests(worker).filter(resolved_at=None).delete()[0]:
            worker.log("took back their request for removal", "")


def withdraw(worker: Worker, *, remove_answers: bool) -> None:
    """Whichever text they agreed to. Someone who has withdrawn can still ask for removal."""
    with worker.turn():
        if not worker.withdrawn_at:
            worker.consent, worker.withdrawn_at = None, timezone.now()
            worker.save(update_fields=["consent", "withdrawn_at"])
            worker.log("withdrew", "")
        if remove_answers and removal_of(worker) == Removal.NOT_ASKED:
            # Work that is already undone leaves the curators nothing to do.
            worker.reports.create(text=REMOVAL_REQUEST, resolved_at=worker.voided_at)
            worker.log("asked for removal", REMOVAL_REQUEST)


def removal_of(worker: Worker) -> Removal:
    """A request that the curators dismissed can be made again."""
    if worker.withdrawn_at and worker.voided_at and _requests(worker).exists():
        return Removal.DONE
    is_open = _requests(worker).filter(resolved_at=None).exists()
    return Removal.ASKED if is_open else Removal.NOT_ASKED


def _requests(worker: Worker) -> QuerySet[Report]:
    return worker.reports.filter(image=None)
