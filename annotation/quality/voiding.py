"""Takes a worker's answers out, and brings them back. Their pages, and so their pay, stay.

The worker's row says what is wanted. The answers follow a batch at a time, as work owed.
"""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, QuerySet, Value, When
from django.utils import timezone

from annotation.models import Answer, Worker
from annotation.questions import recounts
from common.errors import Refusal
from datasets import changes
from datasets.models import Project

Status = Answer.Status
STANDING = (Status.COUNTED, Status.SURPLUS)
ANSWERS_PER_BATCH = 600


def standing_answers(worker: Worker) -> QuerySet[Answer]:
    return worker.answers.filter(status__in=STANDING)


@transaction.atomic
def void_worker(worker: Worker, *, curator: User, reason: str) -> None:
    changes.lock_project(worker.project)
    worker.lock()
    if worker.voided_at:
        return
    worker.voided_at = timezone.now()
    follow_voiding(worker)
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
    follow_voiding(worker)
    worker.log("work restored", reason, actor=curator)


def yet_to_follow(worker: Worker) -> QuerySet[Answer]:
    return (
        standing_answers(worker) if worker.voided_at else worker.answers.filter(status=Status.VOID)
    )


def follow_voiding(worker: Worker) -> None:
    """One batch. Call it under the project's lock and the worker's."""
    ids = list(
        yet_to_follow(worker).order_by("id").values_list("id", flat=True)[:ANSWERS_PER_BATCH]
    )
    if worker.voided_at:
        take_out(worker.project, Answer.objects.filter(pk__in=ids))
    else:
        bring_back(worker, Answer.objects.filter(pk__in=ids))
    worker.voiding_owed = len(ids) == ANSWERS_PER_BATCH
    worker.save(update_fields=["voided_at", "voiding_owed"])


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
    same = Answer.objects.filter(pk__in=list(answers.values_list("id", flat=True)))
    status = Case(When(was_counted=True, then=Value(Status.COUNTED)), default=Value(Status.SURPLUS))
    same.update(status=status, was_counted=False)
    recounts.recount_questions(worker.project, same)
