"""A worker's consent: giving it, and taking it back."""

from django.db import transaction
from django.utils import timezone

from annotation.models import ConsentVersion, Worker
from datasets.models import Project
from datasets.study.rules import Rules
from jobs.errors import Refusal

REMOVAL_REQUEST = "They withdrew, and ask for their answers to be removed from the dataset."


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


@transaction.atomic
def withdraw(worker: Worker, *, remove_answers: bool) -> None:
    if remove_answers and not worker.reports.filter(image=None, resolved_at=None).exists():
        worker.reports.create(text=REMOVAL_REQUEST)
    if not worker.withdrawn_at:
        worker.consent, worker.withdrawn_at = None, timezone.now()
        worker.save(update_fields=["consent", "withdrawn_at"])
        worker.log("withdrew", REMOVAL_REQUEST if remove_answers else "")
