"""Keeps reserved plus spent within the budget.

What is reserved is never adjusted, only worked out afresh from the rows that can still cost
money, so no step can forget to give something back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, Q, Sum

from annotation.models import Campaign, Payment, Visit
from annotation.money import ZERO
from jobs.errors import Refusal


class OverBudget(Refusal):
    pass


@contextmanager
def balanced(campaign: Campaign) -> Iterator[None]:
    """Lock and refresh the campaign; save it at the end, or undo everything with OverBudget.

    This lock comes after those of a worker and of questions.
    """
    with transaction.atomic():
        campaign.refresh_from_db(from_queryset=Campaign.objects.select_for_update(no_key=True))
        yield
        campaign.reserved = _places_held(campaign) * campaign.place_cost + _owed(campaign)
        if campaign.available < 0:
            short = campaign.show(-campaign.available)
            raise OverBudget(f"The campaign's budget is {short} short for this. Top it up first.")
        campaign.save()


@contextmanager
def changing(visit: Visit) -> Iterator[None]:
    """`balanced`, for a change to one visit and its payments. The visit is saved at the end."""
    with transaction.atomic():
        visit.lock()
        with balanced(visit.campaign):
            yield
            visit.save()


def _places_held(campaign: Campaign) -> int:
    """A place is held until its task is approved, when payments take over, or its listing ends."""
    live = campaign.listings.filter(ended_at=None).annotate(
        accepted=Count("visits", filter=Q(visits__state__in=Visit.ACCEPTED))
    )
    listed = sum(max(0, places - used) for places, used in live.values_list("places", "accepted"))
    return listed + campaign.visits.filter(listing=None, state=Visit.State.STARTED).count()


def _owed(campaign: Campaign) -> Decimal:
    sums = campaign.payments.filter(state__in=Payment.OPEN).aggregate(Sum("amount"), Sum("fee"))
    return sum(filter(None, sums.values()), ZERO)
