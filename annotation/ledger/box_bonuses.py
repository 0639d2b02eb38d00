"""Counts the boxes of a task, for its bonus."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from annotation.models import Answer, DrawnBox, Page, Payment, Question, RemovedBoxes, Task
from annotation.stages import STAGES
from datasets.models import Region


def count_drawn(task: Task) -> int:
    return _drawn(task, _real_work(task, Answer.objects.all())) + _removed(task, "drawn")


def count_accepted(task: Task) -> int:
    return _accepted(task, _real_work(task, Answer.objects.all())) + _removed(task, "accepted")


def keep_count(going: QuerySet[Answer]) -> None:
    """Call it before these answers are deleted, so that unsettled bonuses lose nothing."""
    settled = Payment.objects.filter(task=OuterRef("pk"), kind=Payment.Kind.BOXES).exclude(
        state__in=[Payment.State.WAITING, Payment.State.CANCELLED]
    )
    theirs = Task.objects.filter(pk__in=going.values("page__task"))
    for task in theirs.filter(~Exists(settled), campaign__box_bonus__gt=0).select_related(
        "campaign"
    ):
        answers = _real_work(task, going)
        drawn = _drawn(task, answers)
        # Until the marketplace says who drew them, nobody has had the chance to accept any.
        accepted = _accepted(task, answers) if task.is_verified else drawn
        RemovedBoxes.objects.create(task=task, drawn=drawn, accepted=accepted)


def keep_count_of_unsaved(page: Page, task: Task, contents: list[dict[str, Any]]) -> None:
    """For answers about images that were removed while their page was open."""
    if page.kind in Page.REAL_WORK and (count := _boxes_in(task, contents)):
        RemovedBoxes.objects.create(task=task, drawn=count, accepted=count)


def _boxes_in(task: Task, contents: Iterable[dict[str, Any]]) -> int:
    return sum(len(STAGES[task.campaign.stage].boxes_in(content)) for content in contents)


def _drawn(task: Task, answers: QuerySet[Answer]) -> int:
    return _boxes_in(task, answers.values_list("content", flat=True))


def _accepted(task: Task, answers: QuerySet[Answer]) -> int:
    """Those behind a region that stands, and those that still await another worker's answer.

    Gold and checks pay like the rest, or the pay would give them away.
    """
    unsettled = Q(question__state=Question.State.OPEN) | Q(question__label_owed=True)
    without_regions = answers.filter(
        Q(unsettled, status=Answer.Status.COUNTED)
        | Q(status=Answer.Status.GOLD, is_right=True)
        | Q(status=Answer.Status.SURPLUS, is_check=True)
    )
    others = answers.exclude(pk__in=without_regions)
    # One box can be behind two regions: one that a curator kept, and the one that it now supports.
    behind = DrawnBox.objects.filter(answer__in=others, region__in=Region.objects.exportable())
    in_regions = behind.values("answer", "instance").distinct()
    return in_regions.count() + _drawn(task, without_regions)


def _removed(task: Task, which: str) -> int:
    return int(task.removed_boxes.aggregate(boxes=Sum(which, default=0))["boxes"])


def _real_work(task: Task, answers: QuerySet[Answer]) -> QuerySet[Answer]:
    return answers.filter(page__task=task, page__kind__in=Page.REAL_WORK)
