"""Takes the marketplace's word on each task: who did it, and what has become of it."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from annotation.campaigns import arrivals, pending
from annotation.ledger import budget, entries
from annotation.marketplaces.base import UNSETTLED, RemoteMarketplace, Status, Submission, Survey
from annotation.models import Answer, Campaign, Listing, Payment, Task
from annotation.questions import slots

State = Task.State

GIVEN_UP = (Status.RETURNED, Status.TIMED_OUT)
# The states in which each status tells us nothing new.
KNOWN_IN: dict[Status, tuple[State, ...]] = {
    Status.SUBMITTED: (*Task.UNDECIDED, State.PAID, State.REJECTED),
    Status.APPROVED: (State.PAID,),
    Status.REJECTED: (State.REJECTED, State.PAID),
    **dict.fromkeys(GIVEN_UP, (State.ABANDONED, State.REJECTED, State.PAID)),
}


def take_submissions(survey: Survey, market: RemoteMarketplace) -> None:
    listing = survey.listing
    rows = listing.tasks.values_list("external_id", "worker__external_id", "state")
    states = {(external_id, worker_id): state for external_id, worker_id, state in rows}
    for submission in survey.submissions:
        state = states.get((submission.id, submission.worker_id))
        is_no_news = submission.status in UNSETTLED or state in KNOWN_IN[submission.status]
        if is_no_news or (state is None and submission.status in GIVEN_UP):
            continue
        worker = arrivals.worker_named(listing, submission.worker_id)
        task = arrivals.task_of(listing, worker, submission.id)
        if submission.status in GIVEN_UP:
            abandon(task, f"{market.title} has it as {submission.status.value}")
        else:
            _take(task, submission, market, is_impostor=_expose_impostor(listing, submission))
    if survey.is_over:
        for task in listing.tasks.filter(state__in=Task.AT_WORK):
            abandon(task, f"it was never submitted on {market.title}")


def release_overdue_slots(campaign: Campaign) -> None:
    """Even if the marketplace cannot be reached: a late word still makes the answers count."""
    overdue = campaign.tasks.filter(
        state__in=Task.AT_WORK,
        deadline__lt=timezone.now(),
        pages__answers__status=Answer.Status.PENDING,
    )
    for task in overdue.distinct():
        with transaction.atomic():
            task.lock()
            pending.release_slots(task)


def abandon_overdue(campaign: Campaign, market: RemoteMarketplace, surveyed_at: datetime) -> None:
    """For a marketplace that says nothing of returned tasks. Only after a complete survey."""
    for task in campaign.tasks.filter(state__in=Task.AT_WORK, deadline__lt=surveyed_at):
        abandon(task, f"it was never submitted on {market.title}")


def abandon(task: Task, why: str) -> None:
    slots.release_pages(task.pages.all())
    with transaction.atomic():
        task.lock()
        if task.state in KNOWN_IN[Status.RETURNED]:
            return
        pending.release_slots(task)
        if not task.is_verified and pending.has_errors_on_gold(task):
            pending.disown(task)
        with budget.changing(task):
            entries.cancel_unsent(task)
            work = "They finished" if task.saved_at else f"They saved {task.answers} answers"
            is_owed = (task.saved_at or task.answers) and task.state != State.REJECTING
            task.state, task.problem = State.ABANDONED, f"{work}, but {why}." if is_owed else ""


def _expose_impostor(listing: Listing, submission: Submission) -> bool:
    """Whether it came with the receipt for work that was done under another worker's id."""
    under_other_id = listing.tasks.exclude(worker__external_id=submission.worker_id)
    task = under_other_id.filter(receipt=_storable(submission.receipt), is_verified=False).first()
    if task is None:
        return False
    abandon(task, "another worker submitted it")
    with transaction.atomic():
        task.lock()
        pending.disown(task)
        task.problem = ""
        task.save()
    return True


def _storable(text: str) -> str:
    return text if text.isascii() and text.isalnum() else ""


def _take(
    task: Task, submission: Submission, market: RemoteMarketplace, *, is_impostor: bool
) -> None:
    slots.release_pages(task.pages.all())
    with transaction.atomic():
        task.lock()
        if task.state in KNOWN_IN[submission.status]:
            return
        if task.saved_at and submission.receipt == task.receipt:
            task.is_verified = True
        task.submitted_at = task.submitted_at or timezone.now()
        task.save()
        (pending.count_answers if task.is_verified else pending.release_slots)(task)
        try:
            with budget.changing(task):
                _follow(task, submission.status, _doubt(task, market, is_impostor=is_impostor))
        except budget.OverBudget as error:
            with budget.changing(task):
                task.state, task.problem = State.SUBMITTED, str(error)


def _follow(task: Task, status: Status, doubt: str) -> None:
    if status == Status.APPROVED:
        entries.mark_reward_paid(task)
    elif status == Status.REJECTED:
        entries.cancel_unsent(task)
        task.state, task.problem = State.REJECTED, ""
        task.reason = task.reason or "It was rejected on the marketplace's own site."
    elif doubt:
        task.state, task.problem = State.SUBMITTED, doubt
    else:
        entries.approve(task)


def _doubt(task: Task, market: RemoteMarketplace, *, is_impostor: bool) -> str:
    """Why it is not approved as a matter of course. How right the answers were plays no part."""
    submitted = f"It was submitted on {market.title}"
    if is_impostor:
        return f"{submitted}, but the work was done under another worker's id. It is not counted."
    if not task.saved_at:
        return f"{submitted} unfinished: {task.answers} answers are saved here."
    if not task.is_verified:
        return f"{submitted} without our receipt, so its answers are not counted."
    sent = task.payments.exclude(state__in=[Payment.State.CANCELLED, Payment.State.INTENDED])
    return f"{submitted} after it had been paid another way." if sent.exists() else ""
