"""Carries out the ledger's intents: record, commit, call, record."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.campaigns import verifying
from annotation.ledger import box_bonuses, budget, entries
from annotation.marketplaces.base import (
    MarketplaceError,
    Processing,
    Refused,
    RemoteMarketplace,
    Survey,
    Throttled,
)
from annotation.models import Campaign, Payment, Task

Kind, State = Payment.Kind, Payment.State

RETRY_AFTER_REFUSAL = timedelta(minutes=10)
LOOK_AGAIN_AFTER = timedelta(minutes=1)
# A bonus that has not shown up by then is put to a person.
SETTLING_TIME = timedelta(hours=1)
BONUS_REASONS: dict[str, str] = {
    Kind.BOXES: "A bonus for the boxes that were accepted. Thank you.",
    Kind.TOP_UP: "The task took longer than we expected, so we are topping up its pay.",
    Kind.COMPENSATION: "Pay for work that you did but could not submit. Thank you.",
    Kind.LATE_WORK: "Pay for work that reached us after your task had ended. Thank you.",
}


def payments_due(campaign: Campaign) -> QuerySet[Payment]:
    """The longest waiting first. A bonus waits for its task's reward, and any other bonus on it."""
    unsettled = [State.SENT, State.UNKNOWN]
    in_doubt = Payment.objects.filter(carrier=OuterRef("carrier"), state__in=unsettled)
    may_send = ~Q(carrier__state__in=Task.UNDECIDED) & ~Exists(in_doubt)
    is_due = Q(state__in=unsettled) | Q(Q(kind=Kind.REWARD) | may_send, state=State.INTENDED)
    return campaign.payments.filter(is_due, due_at__lte=timezone.now()).order_by("due_at", "id")


def pay(payment: Payment, market: RemoteMarketplace) -> None:
    if payment.kind in Payment.IN_PLACE_OF_REWARD and _is_submitted_after_all(payment.task, market):
        return
    # It may have been decided by a curator, or overtaken by another bonus on its task.
    if not payments_due(payment.campaign).filter(pk=payment.pk, state=payment.state).exists():
        return
    try:
        (_pay_reward if payment.kind == Kind.REWARD else _pay_bonus)(payment, market)
    except (Refused, budget.OverBudget) as refusal:
        _put_off(payment, RETRY_AFTER_REFUSAL, problem=str(refusal))
    except MarketplaceError as error:
        # To the back of the queue, and before a curator if it goes on.
        is_late = payment.created_at < timezone.now() - SETTLING_TIME
        delay = LOOK_AGAIN_AFTER if isinstance(error, Processing) else timedelta(0)
        _put_off(payment, delay, problem=str(error) if is_late else payment.problem)
        raise


def reject(task: Task, market: RemoteMarketplace) -> None:
    try:
        market.reject(task)
        state, problem = Task.State.REJECTED, ""
    except Refused as refusal:
        state, problem = Task.State.SUBMITTED, f"It could not be rejected. {refusal}"
    with budget.changing(task):
        if task.state == Task.State.REJECTING:
            task.state, task.problem = state, problem


def settle_box_bonuses(campaign: Campaign) -> None:
    for payment in campaign.payments.filter(state=State.WAITING, due_at__lte=timezone.now()):
        amount = min(payment.amount, box_bonuses.count_accepted(payment.task) * campaign.box_bonus)
        with budget.balanced(campaign):
            waiting = campaign.payments.filter(pk=payment.pk, state=State.WAITING)
            if amount:
                fee = campaign.most_bonus_fee(amount)
                waiting.update(state=State.INTENDED, amount=amount, fee=fee)
            else:
                waiting.update(state=State.CANCELLED)


def _is_submitted_after_all(task: Task, market: RemoteMarketplace) -> bool:
    """Its listing may have ended, and then no survey would tell us."""
    assert task.listing
    verifying.take_submissions(Survey(task.listing, market.submissions(task.listing)), market)
    task.refresh_from_db(fields=["state"])
    return task.state in Task.UNDECIDED


def _pay_reward(payment: Payment, market: RemoteMarketplace) -> None:
    market.approve(payment.task)
    with budget.changing(payment.task):
        entries.mark_reward_paid(payment.task)


def _pay_bonus(payment: Payment, market: RemoteMarketplace) -> None:
    """Look first, always: even one that we never sent may be paid, if a backup was restored."""
    now, unexplained = timezone.now(), _unexplained_bonuses(payment, market)
    if _record_if_paid(payment, unexplained):
        return
    if payment.state == State.INTENDED and unexplained and not payment.is_cleared:
        amounts = " and ".join(map(payment.campaign.show, unexplained.elements()))
        _ask_a_person(payment, f"{market.title} shows a bonus of {amounts} that our ledger lacks.")
    elif payment.state == State.UNKNOWN:
        _put_off(payment, RETRY_AFTER_REFUSAL)
    elif payment.state == State.INTENDED or (
        market.bonus_token_life and not payment.was_sent_before(now - market.bonus_token_life)
    ):
        _send_bonus(payment, market)
    elif payment.was_sent_before(now - SETTLING_TIME):
        _ask_a_person(payment, f"It was sent, but {market.title} does not show it as paid.")
    else:
        _put_off(payment, LOOK_AGAIN_AFTER)


def _send_bonus(payment: Payment, market: RemoteMarketplace) -> None:
    prepared = market.prepare_bonus(payment, reason=BONUS_REASONS[payment.kind])
    before = {"state": payment.state, "sent_at": payment.sent_at, "is_cleared": payment.is_cleared}
    if payment.state == State.INTENDED:
        payment.sent_at = timezone.now()
    same = Payment.objects.filter(pk=payment.pk)
    with budget.balanced(payment.campaign):
        if not same.filter(state=payment.state).update(
            state=State.SENT,
            sent_at=payment.sent_at,
            fee=prepared.fee,
            problem="",
            is_cleared=False,
        ):
            return
    try:
        prepared.send()
    except (Refused, Throttled):
        # This call paid nothing. If an earlier one may have, the payment stays in doubt.
        same.filter(state=State.SENT).update(**before)
        raise
    _record_if_paid(payment, _unexplained_bonuses(payment, market))


def _unexplained_bonuses(payment: Payment, market: RemoteMarketplace) -> Counter[Decimal]:
    """Bonuses have no id on the marketplace, so they are told apart by amount."""
    return (
        Counter(market.bonuses_paid(payment.carrier.external_id)) - payment.carrier.bonuses_paid()
    )


def _record_if_paid(payment: Payment, unexplained: Counter[Decimal]) -> bool:
    if is_paid := payment.sent_at is not None and payment.amount in unexplained:
        with budget.balanced(payment.campaign):
            entries.mark_paid(payment, payment.campaign)
    return is_paid


def _ask_a_person(payment: Payment, problem: str) -> None:
    _put_off(payment, RETRY_AFTER_REFUSAL, state=State.UNKNOWN, problem=problem)


def _put_off(payment: Payment, delay: timedelta, **changes: Any) -> None:
    unchanged = Payment.objects.filter(pk=payment.pk, state=payment.state)
    unchanged.update(due_at=timezone.now() + delay, **changes)
