"""Leases pages of questions to workers, and takes back the slots of those who leave.

Locks are taken in one order everywhere: worker, assignment, questions by id.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation import counting
from annotation.models import HAS_OPEN_SLOT, Answer, Assignment, Question, Worker
from annotation.stages.base import Stage
from jobs.errors import Refusal


def unanswered_by(worker: Worker, stage: Stage) -> QuerySet[Question]:
    """Questions with an open slot that this worker has not answered, in the order of asking."""
    answered = Answer.objects.filter(question=OuterRef("pk"), worker=worker)
    return Question.objects.filter(
        HAS_OPEN_SLOT, ~Exists(answered), project=worker.project_id, stage=stage.name
    ).order_by("rank", "id")


def held_pages(worker: Worker) -> QuerySet[Assignment]:
    return worker.assignments.filter(state=Assignment.State.LEASED).order_by("id")


@transaction.atomic
def lease_page(worker: Worker, stage: Stage, *, after: int | None = None) -> Assignment | None:
    """The page that the worker already holds, or else a new one; None if there is no work.

    `after` is the page in hand, when asking for the one to follow it.
    """
    rules = worker.project.rules
    if not stage.admits(worker, rules):
        raise Refusal(f"{stage.title} is open only to workers whom a curator has trusted.")
    # One worker's two tabs take turns, or each could lease a slot of the same question.
    Worker.objects.filter(pk=worker.pk).select_for_update(no_key=True).values("pk").get()

    # A worker can hold no more than two: `after` excludes one, and the other is returned.
    for held in held_pages(worker).filter(stage=stage.name):
        if held.pk != after:
            return held
    in_hand = worker.assignments.filter(pk=after).first() if after else None

    questions = _take_questions(
        worker, stage, stage.page_size(rules), in_hand.question_ids if in_hand else []
    )
    if not questions:
        return None
    question_ids = [question.pk for question in questions]
    Question.objects.filter(pk__in=question_ids).update(held=F("held") + 1)
    return worker.assignments.create(
        stage=stage.name,
        question_ids=question_ids,
        page=stage.show(questions, rules),
        expires_at=_expiry(worker),
    )


def renew_lease(assignment: Assignment) -> str:
    """Extend the lease if it is live, and return the page's state."""
    same = Assignment.objects.filter(pk=assignment.pk)
    same.filter(state=Assignment.State.LEASED).update(expires_at=_expiry(assignment.worker))
    return same.values_list("state", flat=True).get()


def release_pages(assignments: QuerySet[Assignment]) -> None:
    live = assignments.filter(state=Assignment.State.LEASED)
    for pk, question_ids in list(live.values_list("pk", "question_ids")):
        with transaction.atomic():
            # Conditional, since a submission or a renewal may have come first.
            if live.filter(pk=pk).update(state=Assignment.State.LAPSED):
                questions = counting.lock_questions(question_ids)
                Question.objects.filter(pk__in=questions).update(held=F("held") - 1)


def expire_leases() -> None:
    release_pages(Assignment.objects.filter(expires_at__lt=timezone.now()))


def _take_questions(
    worker: Worker, stage: Stage, count: int, excluded_ids: Collection[int]
) -> list[Question]:
    candidates = (
        unanswered_by(worker, stage)
        .exclude(pk__in=excluded_ids)
        .select_for_update(skip_locked=True, no_key=True, of=["self"])
    )
    if stage.one_material_per_page:
        first = candidates.only("material_id").first()
        if first is None:
            return []
        candidates = candidates.filter(material=first.material_id)
    return list(candidates.select_related("image", "material")[:count])


def _expiry(worker: Worker) -> datetime:
    return timezone.now() + timedelta(minutes=worker.project.rules.leases.minutes)
