"""Someone opens a listing's address: a preview, a new task, or the same task again."""

from datetime import timedelta

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone

from annotation import marketplaces
from annotation.marketplaces.base import Arrival, RemoteMarketplace, TurnedAway
from annotation.models import Listing, Task, Worker
from annotation.models.workers import erased_id
from annotation.quality import standing
from annotation.stages import STAGES

GRACE = timedelta(minutes=10)
# Where an arrival cannot be checked anyone can make one up. Honest returns count too, for a while.
MAX_UNVERIFIED_AT_WORK = 20


def arrive(listing: Listing, query: QueryDict) -> Task | None:
    """None for a preview. Raises TurnedAway, or MarketplaceError if it could not be checked."""
    market = marketplaces.remote_of(listing.campaign)
    arrival = market.read_arrival(listing, query)
    if arrival is None:
        return None
    project = listing.campaign.project
    if project.workers.filter(external_id=erased_id(project, arrival.worker_id)).exists():
        raise TurnedAway("Your part in this study has ended. Please return the task.")
    known = listing.tasks.filter(
        external_id=arrival.submission_id, worker__external_id=arrival.worker_id
    ).first()
    if known is None or known.state == Task.State.ABANDONED:
        _check(listing, arrival, market)
    return _begin_or_resume(listing, arrival, market)


def worker_named(listing: Listing, external_id: str) -> Worker:
    """An erased worker is still the same one, or they could vote and be paid a second time."""
    project, marketplace = listing.campaign.project, listing.campaign.marketplace
    erased = project.workers.filter(
        marketplace=marketplace, external_id=erased_id(project, external_id)
    )
    identity = {"marketplace": marketplace, "external_id": external_id}
    return (
        erased.first()
        or project.workers.get_or_create(**identity, defaults={"name": external_id})[0]
    )


def task_of(listing: Listing, worker: Worker, external_id: str) -> Task:
    campaign = listing.campaign
    new = {"campaign": campaign, "questions_left": campaign.questions_per_task}
    task, _ = listing.tasks.get_or_create(worker=worker, external_id=external_id, defaults=new)
    return task


def _check(listing: Listing, arrival: Arrival, market: RemoteMarketplace) -> None:
    if listing.ended_at:
        raise TurnedAway(f"This task is over. Please return it on {market.title}.")
    if market.verifies_arrivals:
        marketplaces.connect(listing.campaign).verify_arrival(listing, arrival)
    elif listing.tasks.filter(state__in=Task.AT_WORK).count() >= MAX_UNVERIFIED_AT_WORK:
        raise TurnedAway(f"Too many people have opened this task. Return it on {market.title}.")


@transaction.atomic
def _begin_or_resume(listing: Listing, arrival: Arrival, market: RemoteMarketplace) -> Task:
    worker = worker_named(listing, arrival.worker_id)
    worker.lock()
    task = task_of(listing, worker, arrival.submission_id)
    if task.state == Task.State.ABANDONED:
        if task.is_paid_for():
            raise TurnedAway("You were paid for this task another way. Please return it.")
        task.state = Task.State.SAVED if task.saved_at else Task.State.STARTED
        task.problem = ""
    if task.state in Task.AT_WORK:
        task.return_to, task.is_verified = arrival.return_to, market.verifies_arrivals
        task.deadline = timezone.now() + market.time_allowed(listing.campaign) + GRACE
        if not task.standing_before:
            task.standing_before = standing.snapshot(worker, STAGES[listing.campaign.stage])
        task.save()
    return task
