"""Compares a marketplace's own books with what its workers did, and with our ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum, auto

from annotation.ledger import reconciling
from annotation.models import Campaign
from benchmarks.stand_ins.sides import Side

# Its kind, the worker's and the submission's ids there, the amount and the fee.
Movement = tuple[str, str, str, Decimal, Decimal]


class Ending(Enum):
    HANDED_IN = auto()
    # The marketplace pays nothing for it, so the curator does.
    FINISHED_AND_RETURNED = auto()
    NO_WORK = auto()


def paid_there(side: Side) -> list[Movement]:
    return sorted(
        (p.kind, p.worker_id, p.submission_id, p.amount, p.fee) for p in side.server.payments
    )


def paid_here(campaign: Campaign) -> list[Movement]:
    paid = campaign.payments.filter(state="paid", is_by_hand=False)
    return sorted(
        (
            "reward" if p.kind == "reward" else "bonus",
            p.carrier.worker.external_id,
            p.carrier.external_id,
            p.amount,
            p.fee,
        )
        for p in paid.select_related("carrier__worker")
    )


def wrongly_paid(
    campaign: Campaign, side: Side, endings: Mapping[tuple[str, str], Ending]
) -> Iterator[str]:
    """By the workers' own account: `endings` has how each (worker, submission) ended.

    For a campaign whose only bonuses are compensation.
    """
    there = side.server.payments
    rewards = Counter((p.worker_id, p.submission_id) for p in there if p.kind == "reward")
    for task in sorted({*endings, *rewards}):
        if rewards[task] != (due := int(endings.get(task) == Ending.HANDED_IN)):
            yield f"{side.name}: {task} was paid {rewards[task]} rewards, and not {due}"

    owed: dict[str, Decimal] = defaultdict(Decimal)
    for (worker_id, _), ending in endings.items():
        owed[worker_id] += campaign.reward * (ending == Ending.FINISHED_AND_RETURNED)
    by_hand = campaign.payments.filter(is_by_hand=True, state="paid")
    for worker_id, amount in (
        *((p.worker_id, p.amount) for p in there if p.kind == "bonus"),
        *by_hand.values_list("task__worker__external_id", "amount"),
    ):
        owed[worker_id] -= amount
    for worker_id, amount in owed.items():
        if amount:
            how = "short" if amount > 0 else "over"
            yield f"{side.name}: {worker_id} is {abs(amount)} {how} for work that they returned"


def differences(campaign: Campaign, side: Side, opening_balance: Decimal) -> Iterator[str]:
    """Once the campaign is wound up."""
    here, there, server = Counter(paid_here(campaign)), Counter(paid_there(side)), side.server
    for movement in (here - there) + (there - here):
        counts = f"{here[movement]} times in the ledger, and {there[movement]} times there"
        yield f"{side.name}: {movement} is {counts}"
    for payment in campaign.payments.exclude(state__in=["paid", "cancelled"]):
        yield f"{side.name}: {payment} is still {payment.state}"
    by_hand = sum(campaign.payments.filter(is_by_hand=True).values_list("amount", flat=True))
    if (spent := campaign.spent - by_hand) != (fall := opening_balance - server.balance):
        yield f"{side.name}: the ledger has spent {spent}, and the balance fell by {fall}"
    if campaign.reserved or server.held or side.vacancies():
        yield f"{side.name}: money is still held, or places are still on offer"
    if strays := side.listing_ids() - set(campaign.listings.values_list("external_id", flat=True)):
        yield f"{side.name}: Impasto knows nothing of the listings {sorted(strays)}"
    yield from reconciling.reconcile(campaign)
