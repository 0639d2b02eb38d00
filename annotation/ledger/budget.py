"""Keeps reserved plus spent within the budget.

What is reserved is never adjusted, only worked out afresh from the rows that can still cost
money, so no step can forget to give something back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum

from annotation.models import Campaign, Payment, Task
from annotation.money import ZERO
from common.errors import Refusal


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
        campaign.reserved = reserved(campaign)
        if campaign.available < 0:
            short = campaign.show(-campaign.available)
            raise OverBudget(f"The campaign's budget is {short} short for this. Add to it first.")
        campaign.save()


@contextmanager
def changing(task: Task) -> Iterator[None]:
    """`balanced`, for a change to one task and its payments. The task is saved at the end."""
    with transaction.atomic():
        task.lock()
        with balanced(task.campaign):
            yield
            task.save()


def reserved(campaign: Campaign) -> Decimal:
    return _places_held(campaign) * campaign.place_cost + _owed(campaign)


def amount_of(payments: QuerySet[Payment]) -> Decimal:
    return payments.aggregate(total=Sum("amount"))["total"] or ZERO


def cost_of(payments: QuerySet[Payment]) -> Decimal:
    return sum(filter(None, payments.aggregate(Sum("amount"), Sum("fee")).values()), ZERO)


def places_allowed(campaign: Campaign) -> int:
    """How many more the budget and the pilot's cap permit."""
    affordable = int(campaign.available // campaign.place_cost)
    if not campaign.is_pilot:
        return affordable
    listed = campaign.listings.filter(ended_at=None).aggregate(n=Sum("places", default=0))["n"]
    others = campaign.tasks.filter(Q(listing=None) | Q(listing__ended_at__isnull=False))
    used = listed + others.exclude(state=Task.State.ABANDONED).count()
    return min(affordable, Campaign.PILOT_TASKS - used)


def _places_held(campaign: Campaign) -> int:
    """A listed place is held until it is paid: until then it can be returned, and taken again."""

    def tasks(state: Task.State) -> Count:
        return Count("tasks", filter=Q(tasks__state=state))

    live = campaign.listings.filter(ended_at=None).annotate(
        paid=tasks(Task.State.PAID), approved=tasks(Task.State.APPROVED)
    )
    rows = live.values_list("places", "paid", "approved")
    listed = sum(max(places - paid, approved) for places, paid, approved in rows)
    return listed + campaign.tasks.filter(listing=None, state=Task.State.STARTED).count()


def _owed(campaign: Campaign) -> Decimal:
    covered_by_a_place = Q(
        kind__in=[Payment.Kind.REWARD, Payment.Kind.BOXES],
        task__state=Task.State.APPROVED,
        task__listing__isnull=False,
        task__listing__ended_at=None,
    )
    return cost_of(campaign.payments.filter(state__in=Payment.OPEN).exclude(covered_by_a_place))
