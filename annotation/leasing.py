"""Leases pages of questions to workers, and takes back the slots of those who leave.

Locks are taken in one order everywhere: project, worker, assignment, questions by id.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation import counting, pages
from annotation.models import Assignment, Question, Worker
from annotation.quality import admission
from annotation.quality.standing import standing_of
from annotation.stages.base import Stage


def held_pages(worker: Worker) -> QuerySet[Assignment]:
    return worker.assignments.filter(state=Assignment.State.LEASED).order_by("id")


def lease_page(worker: Worker, stage: Stage, *, after: int | None = None) -> Assignment | None:
    """The page that the worker already holds, or else a new one; None if there is no work.

    `after` is the page in hand, when asking for the one to follow it. Raises `admission.Closed`.
    """
    try:
        return _lease(worker, stage, after)
    except admission.Closed:
        release_pages(held_pages(worker).filter(stage=stage.name))
        raise


def renew_lease(assignment: Assignment) -> str:
    """Extend the lease if it is live, and return the page's state."""
    same = Assignment.objects.filter(pk=assignment.pk)
    same.filter(state=Assignment.State.LEASED).update(expires_at=_expiry(assignment.worker))
    return same.values_list("state", flat=True).get()


def release_pages(assignments: QuerySet[Assignment]) -> None:
    live = assignments.filter(state=Assignment.State.LEASED)
    for page in list(live.defer("page")):
        with transaction.atomic():
            # Conditional, since a submission or a renewal may have come first.
            if live.filter(pk=page.pk).update(state=Assignment.State.LAPSED):
                questions = counting.lock_questions(page.slot_question_ids)
                Question.objects.filter(pk__in=questions).update(held=F("held") - 1)


def expire_leases() -> None:
    release_pages(Assignment.objects.filter(expires_at__lt=timezone.now()))


@transaction.atomic
def _lease(worker: Worker, stage: Stage, after: int | None) -> Assignment | None:
    # Or two tabs could each lease a slot of the same question.
    worker.lock()
    rules, standing = worker.project.rules, standing_of(worker, stage)
    kind = admission.next_kind(worker, stage, standing, rules)

    # A worker can hold no more than two: `after` excludes one, and the other is returned.
    for held in held_pages(worker).filter(stage=stage.name):
        if held.pk != after:
            return held
    # What follows a tutorial, test or trial depends on how it went.
    if after and kind != Assignment.Kind.WORK:
        return None
    in_hand = worker.assignments.filter(pk=after).first() if after else None

    entries = pages.compose(kind, standing, rules, in_hand.question_ids if in_hand else [])
    if not entries:
        return None
    page = worker.assignments.create(
        stage=stage.name,
        kind=kind,
        question_ids=[entry.question.pk for entry in entries],
        gold_ids=[entry.gold_id for entry in entries],
        page=stage.show([entry.question for entry in entries], rules),
        expires_at=_expiry(worker),
    )
    Question.objects.filter(pk__in=page.slot_question_ids).update(held=F("held") + 1)
    return page


def _expiry(worker: Worker) -> datetime:
    return timezone.now() + timedelta(minutes=worker.project.rules.leases.minutes)
