"""Counts the boxes of a task, for its bonus."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from annotation.models import Answer, Page, Payment, Question, RemovedBoxes, Task
from datasets.models import Region

REAL_WORK = (Page.Kind.WORK, Page.Kind.TRIAL)


def count_drawn(task: Task) -> int:
    return _drawn(_real_work(task, Answer.objects.all())) + _removed(task, "drawn")


def count_accepted(task: Task) -> int:
    return _accepted(_real_work(task, Answer.objects.all())) + _removed(task, "accepted")


def keep_count(going: QuerySet[Answer]) -> None:
    """Call it before these answers are deleted, so that unsettled bonuses lose nothing."""
    settled = Payment.objects.filter(task=OuterRef("pk"), kind=Payment.Kind.BOXES).exclude(
        state__in=[Payment.State.WAITING, Payment.State.CANCELLED]
    )
    theirs = Task.objects.filter(pk__in=going.values("page__task"))
    for task in theirs.filter(~Exists(settled), campaign__box_bonus__gt=0):
        answers = _real_work(task, going)
        # Until the marketplace says who drew them, nobody has had the chance to accept any.
        accepted = _accepted(answers) if task.is_verified else _drawn(answers)
        RemovedBoxes.objects.create(task=task, drawn=_drawn(answers), accepted=accepted)


def keep_count_of_unsaved(page: Page, task: Task, contents: list[dict[str, Any]]) -> None:
    """For answers about images that were removed while their page was open."""
    if page.kind in REAL_WORK and (count := sum(len(c.get("instances", ())) for c in contents)):
        RemovedBoxes.objects.create(task=task, drawn=count, accepted=count)


def _drawn(answers: QuerySet[Answer]) -> int:
    return sum(len(answer.content["instances"]) for answer in answers)


def _accepted(answers: QuerySet[Answer]) -> int:
    """Those behind a region that stands, and those that still await another worker's answer.

    Gold pays like the rest, or the pay would give it away.
    """
    unsettled = Q(question__state=Question.State.OPEN) | Q(question__label_owed=True)
    without_regions = answers.filter(
        Q(unsettled, status=Answer.Status.COUNTED) | Q(status=Answer.Status.GOLD, is_right=True)
    )
    others = set(answers.exclude(pk__in=without_regions).values_list("id", flat=True))
    nearby = Region.objects.filter(image__in=answers.values("question__image"))
    in_regions = sum(
        answer_id in others
        for drawn_in in nearby.exportable().values_list("drawn_in", flat=True)
        for answer_id, _ in drawn_in
    )
    return in_regions + _drawn(without_regions)


def _removed(task: Task, which: str) -> int:
    return int(task.removed_boxes.aggregate(boxes=Sum(which, default=0))["boxes"])


def _real_work(task: Task, answers: QuerySet[Answer]) -> QuerySet[Answer]:
    return answers.filter(page__task=task, page__kind__in=REAL_WORK)
