"""Keeps as many places on offer as there is work and money for."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.utils import timezone

from annotation.campaigns import steering
from annotation.ledger import budget
from annotation.marketplaces.base import NotFound, RemoteMarketplace, Survey
from annotation.models import HAS_OPEN_SLOT, Campaign, Listing, Question, Task
from annotation.quality import gold_supply
from annotation.stages import STAGES

Wanted = Listing.Wanted

# More than any marketplace's vacancies could take; counting stops there.
QUESTIONS_COUNTED = 50_000
SPARE_PLACES = 2
# How long a listing whose creation got no reply may take to show up.
LISTING_LAG = timedelta(minutes=2)


def plan(campaign: Campaign, market: RemoteMarketplace) -> None:
    """Decide on the listings and reserve their cost. `publish` then tells the marketplace."""
    demand = _tasks_wanted(campaign) if campaign.state == Campaign.State.RUNNING else 0
    with budget.balanced(campaign):
        live = campaign.listings.filter(ended_at=None).exclude(wanted=Wanted.CLOSED)
        if campaign.state != Campaign.State.RUNNING or not demand:
            may_reopen = market.can_reopen and campaign.state != Campaign.State.CLOSED
            _want(live, Wanted.PAUSED if may_reopen else Wanted.CLOSED)
            return
        _want(live, Wanted.OPEN)
        wanted = min(demand, market.max_vacancies)
        _withdraw_surplus(live, wanted, market)
        missing = wanted - sum(_vacancies(live).values())
        _add_places(campaign, live, min(missing, budget.places_allowed(campaign)), market)


def count_vacancies(*campaigns: Campaign) -> int:
    on_offer = Listing.objects.filter(campaign__in=campaigns, ended_at=None, wanted=Wanted.OPEN)
    return sum(_vacancies(on_offer).values())


def recover_lost(campaign: Campaign, market: RemoteMarketplace) -> None:
    """Look for the listings whose creation got no reply, so that none is made twice."""
    lost = campaign.listings.filter(ended_at=None, external_id="", sent_at__isnull=False)
    if lost.exists():
        ids = {label: found for found, label in market.listings_there(campaign).items()}
        for listing in lost:
            lost.filter(pk=listing.pk).update(external_id=ids.get(listing.label, ""))


def out_of_step(campaign: Campaign) -> list[Listing]:
    """Those to stop come first, and no one that keeps failing is always at the head."""
    behind = campaign.listings.filter(ended_at=None, is_in_step=False).order_by("?")
    return sorted(behind, key=lambda listing: listing.wanted == Wanted.OPEN)


def publish(listing: Listing, market: RemoteMarketplace) -> None:
    """Call it only after `recover_lost`."""
    same, now = Listing.objects.filter(pk=listing.pk), timezone.now()
    if not listing.external_id:
        if listing.wanted != Wanted.OPEN:
            if not listing.sent_at or listing.sent_at < now - LISTING_LAG:
                _end(listing)
            return
        # A pause must not wait for hundreds of listings that were planned before it.
        if not same.filter(campaign__state=Campaign.State.RUNNING).update(sent_at=now):
            return
        listing.external_id = market.create(listing)
        same.update(external_id=listing.external_id)
    with ending_if_gone(listing):
        market.align(listing)
    same.filter(wanted=listing.wanted, places=listing.places).update(is_in_step=True)


def follow_survey(survey: Survey, market: RemoteMarketplace) -> None:
    """Call it once the survey's submissions are taken."""
    listing = survey.listing
    same = Listing.objects.filter(pk=listing.pk)
    if not listing.is_in_step:
        return
    if listing.wanted == Wanted.OPEN and survey.is_halted:
        why = f"Recruiting was stopped on {market.title}'s own site, by you or by them."
        steering.pause(listing.campaign, because=why)
        _want(same, Wanted.CLOSED)
    elif listing.wanted != Wanted.OPEN and survey.is_recruiting:
        same.update(is_in_step=False)
    elif survey.is_over and not listing.tasks.filter(state__in=Task.UNDECIDED).exists():
        can_grow = listing.wanted != Wanted.CLOSED and listing.places < market.places_per_listing
        if not can_grow:
            _end(listing)


@contextmanager
def ending_if_gone(listing: Listing) -> Iterator[None]:
    """A closed listing that nobody worked on may have been deleted, by us or by hand."""
    try:
        yield
    except NotFound:
        worked_on = listing.tasks.exclude(state=Task.State.ABANDONED)
        if listing.wanted != Wanted.CLOSED or worked_on.exists():
            raise
        _end(listing)


def _withdraw_surplus(live: QuerySet[Listing], wanted: int, market: RemoteMarketplace) -> None:
    """Whoever takes a place that is not needed is paid for nothing.

    One listing's places cannot be lowered, so with far too many it makes way for a smaller one.
    """
    vacancies = _vacancies(live)
    surplus = sum(vacancies.values()) - wanted
    if surplus > (wanted + SPARE_PLACES if market.can_reopen else 0):
        vacant = [pk for pk, count in vacancies.items() if count]
        _want(live.filter(pk__in=vacant[-surplus:]), Wanted.CLOSED)


def _end(listing: Listing) -> None:
    with budget.balanced(listing.campaign):
        Listing.objects.filter(pk=listing.pk).update(ended_at=timezone.now())


def _want(listings: QuerySet[Listing], wanted: Listing.Wanted) -> None:
    listings.exclude(wanted=wanted).update(wanted=wanted, is_in_step=False)


def _vacancies(listings: QuerySet[Listing]) -> dict[int, int]:
    """By listing, oldest first."""
    taken = Count("tasks", filter=~Q(tasks__state=Task.State.ABANDONED))
    rows = listings.annotate(taken=taken).order_by("id").values_list("id", "places", "taken")
    return {pk: max(0, places - taken) for pk, places, taken in rows}


def _add_places(
    campaign: Campaign, live: QuerySet[Listing], count: int, market: RemoteMarketplace
) -> None:
    most = market.places_per_listing
    if count > 0 and (growing := live.filter(places__lt=most).first()):
        added = min(count, most - growing.places)
        live.filter(pk=growing.pk).update(places=F("places") + added, is_in_step=False)
        count -= added
    sizes = [min(most, left) for left in range(count, 0, -most)]
    Listing.objects.bulk_create(Listing(campaign=campaign, places=size) for size in sizes)


def _tasks_wanted(campaign: Campaign) -> int:
    """Enough for the open slots, less what people at work and other campaigns will take."""
    same_stage = {"project": campaign.project_id, "stage": campaign.stage}
    questions = Question.objects.filter(HAS_OPEN_SLOT, **same_stage)
    free = questions.annotate(free=F("needed") - F("held"))[:QUESTIONS_COUNTED]
    slots = free.aggregate(total=Sum("free", default=0), most=Max("free", default=0))

    campaigns = Campaign.objects.filter(**same_stage)
    at_work = Task.objects.filter(campaign__in=campaigns, state=Task.State.STARTED)
    in_hand = at_work.values_list("questions_left", "campaign__page_size")
    promised = sum(max(0, left - page_size) for left, page_size in in_hand)
    real_share = gold_supply.real_share(campaign.project, STAGES[campaign.stage])
    left = math.ceil(slots["total"] - promised * real_share)
    # A question that needs two more votes needs two more people, however little else is open.
    tasks = max(
        math.ceil(left / real_share / campaign.questions_per_task), min(left, slots["most"])
    )

    others = campaigns.filter(state=Campaign.State.RUNNING).exclude(pk=campaign.pk)
    return max(0, tasks - count_vacancies(*others))
