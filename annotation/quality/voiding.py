"""Takes a worker's answers out, and brings them back. Their pages, and so their pay, stay."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Answer, Worker
from annotation.questions import recounts
from common.errors import Refusal
from datasets import changes
from datasets.models import Project

Status = Answer.Status
STANDING = (Status.COUNTED, Status.SURPLUS)


def standing_answers(worker: Worker) -> QuerySet[Answer]:
    return worker.answers.filter(status__in=STANDING)


@transaction.atomic
def void_worker(worker: Worker, *, curator: User, reason: str) -> None:
    changes.lock_project(worker.project)
    worker.lock()
    if worker.voided_at:
        return
    take_out(worker.project, worker.answers.all())
    worker.voided_at = timezone.now()
    worker.save(update_fields=["voided_at"])
    worker.reports.filter(image=None, resolved_at=None).update(resolved_at=worker.voided_at)
    worker.log("work undone", reason, actor=curator)


@transaction.atomic
def restore_worker(worker: Worker, *, curator: User, reason: str) -> None:
    """Their answers count as before, beside any that were bought in their place."""
    changes.lock_project(worker.project)
    worker.lock()
    if not worker.voided_at:
        return
    if worker.withdrawn_at and worker.reports.filter(image=None).exists():
        raise Refusal("They withdrew and asked for their answers to be removed, so those stay out.")
    worker.voided_at = None
    bring_back(worker, worker.answers.filter(status=Status.VOID))
    worker.save(update_fields=["voided_at"])
    worker.log("work restored", reason, actor=curator)


def set_aside(worker: Worker, stage: str) -> QuerySet[Answer]:
    return worker.answers.filter(status=Status.SET_ASIDE, page__stage=stage)


def take_out(project: Project, answers: QuerySet[Answer], status: Status = Status.VOID) -> int:
    """Returns how many there were."""
    answers.filter(status=Status.COUNTED).update(was_counted=True)
    count = answers.filter(status__in=STANDING).update(status=status)
    recounts.recount_questions(project, answers.filter(was_counted=True, status=status))
    return count


def bring_back(worker: Worker, answers: QuerySet[Answer]) -> None:
    """While all their work is undone, these join the rest of it."""
    if worker.voided_at:
        answers.update(status=Status.VOID)
        return
    answers.filter(was_counted=True).update(status=Status.COUNTED, was_counted=False)
    answers.update(status=Status.SURPLUS)
    recounts.recount_questions(worker.project, standing_answers(worker))
