"""Someone opens a listing's address: a preview, a new task, or the same task again."""

from datetime import timedelta

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone

from annotation import marketplaces
from annotation.marketplaces.base import Arrival, RemoteMarketplace, TurnedAway
from annotation.models import Listing, Visit, Worker
from annotation.models.workers import erased_id
from annotation.quality import standing
from annotation.stages import STAGES

GRACE = timedelta(minutes=10)
# Where an arrival cannot be checked anyone can make one up. Honest returns count too, for a while.
MAX_UNVERIFIED_AT_WORK = 20


def arrive(listing: Listing, query: QueryDict) -> Visit | None:
    """None for a preview. Raises TurnedAway, or MarketplaceError if it could not be checked."""
    market = marketplaces.remote_of(listing.campaign)
    arrival = market.read_arrival(listing, query)
    if arrival is None:
        return None
    project = listing.campaign.project
    if project.workers.filter(external_id=erased_id(project, arrival.worker_id)).exists():
        raise TurnedAway("Your part in this study has ended. Please return the task.")
    known = listing.visits.filter(
        external_id=arrival.submission_id, worker__external_id=arrival.worker_id
    ).first()
    if known is None or known.state == Visit.State.ABANDONED:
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


def visit_of(listing: Listing, worker: Worker, external_id: str) -> Visit:
    campaign = listing.campaign
    new = {"campaign": campaign, "questions_left": campaign.questions_per_task}
    visit, _ = listing.visits.get_or_create(worker=worker, external_id=external_id, defaults=new)
    return visit


def _check(listing: Listing, arrival: Arrival, market: RemoteMarketplace) -> None:
    if listing.ended_at:
        raise TurnedAway(f"This task is over. Please return it on {market.title}.")
    if market.verifies_arrivals:
        marketplaces.connect(listing.campaign).verify_arrival(listing, arrival)
    elif listing.visits.filter(state__in=Visit.AT_WORK).count() >= MAX_UNVERIFIED_AT_WORK:
        raise TurnedAway(f"Too many people have opened this task. Return it on {market.title}.")


@transaction.atomic
def _begin_or_resume(listing: Listing, arrival: Arrival, market: RemoteMarketplace) -> Visit:
    worker = worker_named(listing, arrival.worker_id)
    worker.lock()
    visit = visit_of(listing, worker, arrival.submission_id)
    if visit.state == Visit.State.ABANDONED:
        if visit.is_paid_for():
            raise TurnedAway("You were paid for this task another way. Please return it.")
        visit.state = Visit.State.SAVED if visit.saved_at else Visit.State.STARTED
        visit.problem = ""
    if visit.state in Visit.AT_WORK:
        visit.return_to, visit.is_verified = arrival.return_to, market.verifies_arrivals
        visit.deadline = timezone.now() + market.time_allowed(listing.campaign) + GRACE
        if not visit.standing_before:
            visit.standing_before = standing.snapshot(worker, STAGES[listing.campaign.stage])
        visit.save()
    return visit
