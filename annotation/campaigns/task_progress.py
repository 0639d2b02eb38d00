"""A paid task while it is worked on: how much of it is left, and when it is done."""

import math
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from annotation import marketplaces
from annotation.campaigns import invited
from annotation.marketplaces.base import Handover
from annotation.marketplaces.wording import describe_pay
from annotation.models import Page, Task, Worker
from annotation.quality import admission
from annotation.quality.standing import standing_of
from annotation.questions import queues
from annotation.stages import STAGES
from annotation.stages.base import Stage

State = Task.State


@dataclass(frozen=True)
class TaskProgress:
    marketplace: str
    state: str
    pay: str
    share_done: float
    is_cut_short: bool
    handover: Handover | None


def progress_of(task: Task) -> TaskProgress:
    market = marketplaces.remote_of(task.campaign)
    return TaskProgress(
        market.title,
        task.state,
        describe_pay(task.campaign),
        float(task.share_done),
        task.is_cut_short,
        market.handover(task) if task.state == State.SAVED else None,
    )


def next_page_size(task: Task, *, is_prefetch: bool) -> int:
    """0 if there is to be no page. How long the last one is depends on how the one before went."""
    size = task.campaign.page_size
    if task.state != State.STARTED or (is_prefetch and task.questions_left < 2 * size):
        return 0
    return min(size, task.questions_left)


def credit_page(page: Page, task: Task, *, excused: int = 0) -> None:
    """A short page counts as a full one. Skipped questions are still to be done; `excused` not."""
    worth = min(task.campaign.page_size, task.questions_left)
    done = page.saved_answers + excused
    task.questions_left -= math.ceil(worth * done / len(page.question_ids))
    task.answers += page.saved_answers
    if task.listing_id is None:
        invited.settle_page(page, task)
        return
    if not task.questions_left and not task.saved_at:
        _finish(task)
    if task.state == State.ABANDONED and page.saved_answers and task.unpaid:
        task.problem = f"They saved {task.answers} answers, some after their task had ended."
    task.save()


@transaction.atomic
def end_if_out_of_work(task: Task) -> None:
    """It is paid in full, however little was done, unless that is becoming a trade."""
    task.lock()
    if task.state != State.STARTED or can_work(task.worker, STAGES[task.campaign.stage]):
        return
    task.is_cut_short, task.is_withdrawn = True, task.worker.withdrawn_at is not None
    earlier = task.worker.tasks.filter(saved_at__isnull=False).order_by("-saved_at")
    last = earlier.filter(campaign=task.campaign).first()
    if not task.answers and (task.is_withdrawn or (last and not last.answers)):
        task.state = State.ABANDONED
    elif task.is_withdrawn and earlier.filter(is_withdrawn=True).exists():
        task.state = State.ABANDONED
        task.problem = f"They saved {task.answers} answers and withdrew, not for the first time."
    else:
        _finish(task)
    task.save()


def can_work(worker: Worker, stage: Stage) -> bool:
    standing = standing_of(worker, stage)
    try:
        kind = admission.next_kind(worker, stage, standing, worker.project.rules)
    except admission.Closed:
        return False
    in_hand = worker.pages.filter(state=Page.State.LEASED, stage=stage.name)
    held_ids = [pk for ids in in_hand.values_list("question_ids", flat=True) for pk in ids]
    is_exam = kind in (Page.Kind.TUTORIAL, Page.Kind.TEST)
    return is_exam or queues.unanswered_by(standing).exclude(pk__in=held_ids).exists()


def _finish(task: Task) -> None:
    task.saved_at = timezone.now()
    seconds = (task.saved_at - task.started_at).total_seconds()
    # Unknown if the clock was set back meanwhile.
    task.seconds = seconds if seconds >= 0 else None
    if task.state == State.STARTED:
        task.state = State.SAVED
