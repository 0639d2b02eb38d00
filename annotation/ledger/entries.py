"""The entries of the ledger. Call each under the campaign's lock; see `budget`."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from annotation.ledger import box_bonuses
from annotation.models import Campaign, Payment, Task

Kind, State = Payment.Kind, Payment.State

# For curators to withdraw bad boxes, and for fine-label votes to come in.
BOX_REVIEW_PERIOD = timedelta(days=2)


def approve(task: Task, *, actor: User | None = None) -> None:
    """Record the intent to pay its reward."""
    campaign, now = task.campaign, timezone.now()
    compensation = task.payments.filter(kind__in=Payment.IN_PLACE_OF_REWARD)
    compensation.filter(state=State.INTENDED).update(state=State.CANCELLED)
    # It is too late to take that back, so it stands as something extra.
    compensation.exclude(state=State.CANCELLED).update(kind=Kind.TOP_UP)

    amount = campaign.reward if task.listing_id else task.earned
    intend(task, Kind.REWARD, amount, fee=campaign.reward_fee, actor=actor)
    if drawn := campaign.box_bonus and min(box_bonuses.count_drawn(task), campaign.max_boxes):
        due_at = now + BOX_REVIEW_PERIOD
        intend(task, Kind.BOXES, drawn * campaign.box_bonus, state=State.WAITING, due_at=due_at)
    task.state, task.approved_at = Task.State.APPROVED, now
    task.problem, task.decided_by = "", actor


def intend(task: Task, kind: Payment.Kind, amount: Decimal, **fields: Any) -> Payment:
    campaign = task.campaign
    campaign.due_at = campaign.due_at or timezone.now()
    defaults = {"carrier": task, "fee": campaign.most_bonus_fee(amount)}
    return campaign.payments.create(task=task, kind=kind, amount=amount, **defaults | fields)


def mark_paid(payment: Payment, campaign: Campaign) -> None:
    """Does nothing the second time."""
    still_open = Payment.objects.filter(pk=payment.pk, state__in=Payment.OPEN)
    if still_open.update(state=State.PAID, paid_at=timezone.now(), problem=""):
        payment.refresh_from_db(fields=["state", "amount", "fee"])
        campaign.spent += payment.cost


def mark_reward_paid(task: Task) -> None:
    if task.state not in Task.ACCEPTED:
        approve(task)
    rewards = task.payments.filter(kind=Kind.REWARD).exclude(state=State.CANCELLED)
    mark_paid(rewards.get(), task.campaign)
    task.state = Task.State.PAID


def cancel_unsent(task: Task) -> None:
    unsent = task.payments.filter(state__in=[State.WAITING, State.INTENDED])
    unsent.update(state=State.CANCELLED, problem="")
