"""A paid task while it is worked on: how much of it is left, and when it is done."""

import math
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from annotation import marketplaces
from annotation.campaigns import invited
from annotation.marketplaces.base import Handover
from annotation.marketplaces.wording import describe_pay
from annotation.models import Assignment, Visit, Worker
from annotation.quality import admission
from annotation.quality.standing import standing_of
from annotation.questions import queues
from annotation.stages import STAGES
from annotation.stages.base import Stage

State = Visit.State


@dataclass(frozen=True)
class VisitProgress:
    marketplace: str
    state: str
    pay: str
    share_done: float
    is_cut_short: bool
    handover: Handover | None


def progress_of(visit: Visit) -> VisitProgress:
    market = marketplaces.remote_of(visit.campaign)
    return VisitProgress(
        market.title,
        visit.state,
        describe_pay(visit.campaign),
        float(visit.share_done),
        visit.is_cut_short,
        market.handover(visit) if visit.state == State.SAVED else None,
    )


def next_page_size(visit: Visit, *, is_prefetch: bool) -> int:
    """0 if there is to be no page. How long the last one is depends on how the one before went."""
    size = visit.campaign.page_size
    if visit.state != State.STARTED or (is_prefetch and visit.questions_left < 2 * size):
        return 0
    return min(size, visit.questions_left)


def credit_page(page: Assignment, visit: Visit, *, excused: int = 0) -> None:
    """A short page counts as a full one. Skipped questions are still to be done; `excused` not."""
    worth = min(visit.campaign.page_size, visit.questions_left)
    done = page.saved_answers + excused
    visit.questions_left -= math.ceil(worth * done / len(page.question_ids))
    visit.answers += page.saved_answers
    if visit.listing_id is None:
        invited.settle_page(page, visit)
        return
    if not visit.questions_left and not visit.saved_at:
        _finish(visit)
    if visit.state == State.ABANDONED and page.saved_answers and visit.unpaid:
        visit.problem = f"They saved {visit.answers} answers, some after their task had ended."
    visit.save()


@transaction.atomic
def end_if_out_of_work(visit: Visit) -> None:
    """It is paid in full, however little was done, unless that is becoming a trade."""
    visit.lock()
    if visit.state != State.STARTED or can_work(visit.worker, STAGES[visit.campaign.stage]):
        return
    visit.is_cut_short, visit.is_withdrawn = True, visit.worker.withdrawn_at is not None
    earlier = visit.worker.visits.filter(saved_at__isnull=False).order_by("-saved_at")
    last = earlier.filter(campaign=visit.campaign).first()
    if not visit.answers and (visit.is_withdrawn or (last and not last.answers)):
        visit.state = State.ABANDONED
    elif visit.is_withdrawn and earlier.filter(is_withdrawn=True).exists():
        visit.state = State.ABANDONED
        visit.problem = f"They saved {visit.answers} answers and withdrew, not for the first time."
    else:
        _finish(visit)
    visit.save()


def can_work(worker: Worker, stage: Stage) -> bool:
    standing = standing_of(worker, stage)
    try:
        kind = admission.next_kind(worker, stage, standing, worker.project.rules)
    except admission.Closed:
        return False
    in_hand = worker.assignments.filter(state=Assignment.State.LEASED, stage=stage.name)
    held_ids = [pk for ids in in_hand.values_list("question_ids", flat=True) for pk in ids]
    is_exam = kind in (Assignment.Kind.TUTORIAL, Assignment.Kind.TEST)
    return is_exam or queues.unanswered_by(standing).exclude(pk__in=held_ids).exists()


def _finish(visit: Visit) -> None:
    visit.saved_at = timezone.now()
    seconds = (visit.saved_at - visit.started_at).total_seconds()
    # Unknown if the clock was set back meanwhile.
    visit.seconds = seconds if seconds >= 0 else None
    if visit.state == State.STARTED:
        visit.state = State.SAVED
