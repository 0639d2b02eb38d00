"""What a campaign still owes its workers, whatever state it is in."""

from decimal import Decimal

from annotation.campaigns import decisions, wages
from annotation.ledger import budget
from annotation.models import Campaign, Payment, Task
from annotation.money import ZERO


def owed(campaign: Campaign) -> Decimal:
    """Payments that are yet to be made, and the pay of the tasks that await a decision."""
    in_ledger = budget.amount_of(campaign.payments.filter(state__in=Payment.OPEN))
    return in_ledger + sum((task.unpaid for task in _undecided(campaign)), ZERO)


def not_reserved(campaign: Campaign) -> Decimal:
    """The most that it would cost to pay what is not in the ledger yet, with fees."""
    unpaid = [task.unpaid for task in _undecided(campaign)]
    earned = wages.measure(campaign)
    for_tasks = sum((amount + campaign.most_bonus_fee(amount) for amount in unpaid), ZERO)
    return for_tasks + (earned.top_up_cost if earned else ZERO)


def _undecided(campaign: Campaign) -> list[Task]:
    return list(decisions.open_tasks(campaign).prefetch_related("payments"))
