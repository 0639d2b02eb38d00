"""Takes the marketplace's word on each task: who did it, and what has become of it."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from annotation.campaigns import arrivals, pending
from annotation.ledger import budget, entries
from annotation.marketplaces.base import UNSETTLED, RemoteMarketplace, Status, Submission, Survey
from annotation.models import Answer, Campaign, Listing, Payment, Visit
from annotation.questions import slots

State = Visit.State

GIVEN_UP = (Status.RETURNED, Status.TIMED_OUT)
# The states in which each status tells us nothing new.
KNOWN_IN: dict[Status, tuple[State, ...]] = {
    Status.SUBMITTED: (*Visit.UNDECIDED, State.PAID, State.REJECTED),
    Status.APPROVED: (State.PAID,),
    Status.REJECTED: (State.REJECTED, State.PAID),
    **dict.fromkeys(GIVEN_UP, (State.ABANDONED, State.REJECTED, State.PAID)),
}


def take_submissions(survey: Survey, market: RemoteMarketplace) -> None:
    listing = survey.listing
    rows = listing.visits.values_list("external_id", "worker__external_id", "state")
    states = {(external_id, worker_id): state for external_id, worker_id, state in rows}
    for submission in survey.submissions:
        state = states.get((submission.id, submission.worker_id))
        is_no_news = submission.status in UNSETTLED or state in KNOWN_IN[submission.status]
        if is_no_news or (state is None and submission.status in GIVEN_UP):
            continue
        worker = arrivals.worker_named(listing, submission.worker_id)
        visit = arrivals.visit_of(listing, worker, submission.id)
        if submission.status in GIVEN_UP:
            abandon(visit, f"{market.title} has it as {submission.status.value}")
        else:
            _take(visit, submission, market, is_impostor=_expose_impostor(listing, submission))
    if survey.is_over:
        for visit in listing.visits.filter(state__in=Visit.AT_WORK):
            abandon(visit, f"it was never submitted on {market.title}")


def release_overdue_slots(campaign: Campaign) -> None:
    """Even if the marketplace cannot be reached: a late word still makes the answers count."""
    overdue = campaign.visits.filter(
        state__in=Visit.AT_WORK,
        deadline__lt=timezone.now(),
        pages__answers__status=Answer.Status.PENDING,
    )
    for visit in overdue.distinct():
        with transaction.atomic():
            visit.lock()
            pending.release_slots(visit)


def abandon_overdue(campaign: Campaign, market: RemoteMarketplace, surveyed_at: datetime) -> None:
    """For a marketplace that says nothing of returned tasks. Only after a complete survey."""
    for visit in campaign.visits.filter(state__in=Visit.AT_WORK, deadline__lt=surveyed_at):
        abandon(visit, f"it was never submitted on {market.title}")


def abandon(visit: Visit, why: str) -> None:
    slots.release_pages(visit.pages.all())
    with transaction.atomic():
        visit.lock()
        if visit.state in KNOWN_IN[Status.RETURNED]:
            return
        pending.release_slots(visit)
        if not visit.is_verified and pending.has_errors_on_gold(visit):
            pending.disown(visit)
        with budget.changing(visit):
            entries.cancel_unsent(visit)
            work = "They finished" if visit.saved_at else f"They saved {visit.answers} answers"
            is_owed = (visit.saved_at or visit.answers) and visit.state != State.REJECTING
            visit.state, visit.problem = State.ABANDONED, f"{work}, but {why}." if is_owed else ""


def _expose_impostor(listing: Listing, submission: Submission) -> bool:
    """Whether it came with the receipt for work that was done under another worker's id."""
    under_other_id = listing.visits.exclude(worker__external_id=submission.worker_id)
    visit = under_other_id.filter(receipt=_storable(submission.receipt), is_verified=False).first()
    if visit is None:
        return False
    abandon(visit, "another worker submitted it")
    with transaction.atomic():
        visit.lock()
        pending.disown(visit)
        visit.problem = ""
        visit.save()
    return True


def _storable(text: str) -> str:
    return text if text.isascii() and text.isalnum() else ""


def _take(
    visit: Visit, submission: Submission, market: RemoteMarketplace, *, is_impostor: bool
) -> None:
    slots.release_pages(visit.pages.all())
    with transaction.atomic():
        visit.lock()
        if visit.state in KNOWN_IN[submission.status]:
            return
        if visit.saved_at and submission.receipt == visit.receipt:
            visit.is_verified = True
        visit.submitted_at = visit.submitted_at or timezone.now()
        visit.save()
        (pending.count_answers if visit.is_verified else pending.release_slots)(visit)
        try:
            with budget.changing(visit):
                _follow(visit, submission.status, _doubt(visit, market, is_impostor=is_impostor))
        except budget.OverBudget as error:
            with budget.changing(visit):
                visit.state, visit.problem = State.SUBMITTED, str(error)


def _follow(visit: Visit, status: Status, doubt: str) -> None:
    if status == Status.APPROVED:
        entries.mark_reward_paid(visit)
    elif status == Status.REJECTED:
        entries.cancel_unsent(visit)
        visit.state, visit.problem = State.REJECTED, ""
        visit.reason = visit.reason or "It was rejected on the marketplace's own site."
    elif doubt:
        visit.state, visit.problem = State.SUBMITTED, doubt
    else:
        entries.approve(visit)


def _doubt(visit: Visit, market: RemoteMarketplace, *, is_impostor: bool) -> str:
    """Why it is not approved as a matter of course. How right the answers were plays no part."""
    submitted = f"It was submitted on {market.title}"
    if is_impostor:
        return f"{submitted}, but the work was done under another worker's id. It is not counted."
    if not visit.saved_at:
        return f"{submitted} unfinished: {visit.answers} answers are saved here."
    if not visit.is_verified:
        return f"{submitted} without our receipt, so its answers are not counted."
    sent = visit.payments.exclude(state__in=[Payment.State.CANCELLED, Payment.State.INTENDED])
    return f"{submitted} after it had been paid another way." if sent.exists() else ""
