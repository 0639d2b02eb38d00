"""The site's marketplace accounts are the operator's. Others spend only what they are allowed.

Nothing is paid beyond a budget, so it is budgets that are charged to an allowance, when they are
set or raised. No payment within one ever waits for the operator. An allowance is locked after
the campaign.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from django.contrib.auth.models import User
from django.db.models import QuerySet, Sum

from annotation.ledger import budget
from annotation.marketplaces import MARKETPLACES
from annotation.marketplaces.base import Marketplace
from annotation.models import Allowance, Campaign, Funding, Payment
from annotation.money import ZERO
from common.errors import Refusal


@dataclass(frozen=True)
class Statement:
    allowed: Decimal = ZERO
    used: Decimal = ZERO

    @property
    def left(self) -> Decimal:
        return max(ZERO, self.allowed - self.used)


def is_limited(user: User) -> bool:
    return not user.is_staff


def allow(user: User, market: Marketplace, amount: Decimal) -> None:
    """In all, with what they have used. A lower amount takes nothing out of a budget."""
    Allowance.objects.update_or_create(
        user=user, marketplace=market.name, defaults={"amount": amount}
    )


def statements(allowances: QuerySet[Allowance]) -> dict[tuple[int, str], Statement]:
    """By user id and marketplace."""
    rows = allowances.values_list("user", "marketplace", "amount").annotate(
        Sum("fundings__charged")
    )
    return {(user, name): Statement(amount, used or ZERO) for user, name, amount, used in rows}


def statement_of(user: User, marketplace: str) -> Statement:
    found = statements(Allowance.objects.filter(user=user, marketplace=marketplace))
    return found.get((user.pk, marketplace), Statement())


def describe(user: User, market: Marketplace) -> str:
    found = statement_of(user, market.name)
    return (
        f"{user.username} may spend {found.allowed:,.2f} on {market.title} in all: "
        f"{found.used:,.2f} is used, and {found.left:,.2f} is left."
    )


def objections(campaign: Campaign, amount: Decimal, *, curator: User) -> Iterator[str]:
    if _is_charged(campaign, curator):
        left = statement_of(curator, campaign.marketplace).left
        if amount > left:
            yield (
                f"That takes {campaign.show(amount)} of the site's "
                f"{MARKETPLACES[campaign.marketplace].title} balance, and you are allowed "
                f"{campaign.show(left)} more. Ask the site's operator to raise your allowance."
            )


def charge_budget(campaign: Campaign, amount: Decimal, *, curator: User) -> None:
    """Call it in the transaction that has just added `amount` to the budget."""
    if _is_charged(campaign, curator):
        after = _funded(campaign) - amount
        _charge(Funding(campaign=campaign, after=after, added=amount, charged=amount), curator)


@contextmanager
def spending(campaign: Campaign, *, curator: User) -> Iterator[None]:
    """Within `budget.balanced`. What a closed campaign has given back is charged again."""
    if campaign.state != Campaign.State.CLOSED or not _is_charged(campaign, curator):
        yield
        return
    covered = max(_funded(campaign), _drawn(campaign))
    yield
    if (beyond := _drawn(campaign) - covered) > 0:
        _charge(Funding(campaign=campaign, after=covered, charged=beyond), curator)


def give_back(campaign: Campaign, *, keeping: Decimal) -> None:
    """What a wound-up campaign has not used. Call it under its lock."""
    used = _drawn(campaign) + keeping
    for funding in campaign.fundings.select_related("allowance__user").order_by("id"):
        if (unused := min(funding.charged, funding.after + funding.charged - used)) > 0:
            funding.charged -= unused
            funding.save()
            name = funding.allowance.user.username
            campaign.log(f"Gave {campaign.show(unused)} back to the allowance of {name}.")


def _is_charged(campaign: Campaign, curator: User) -> bool:
    return campaign.is_remote and is_limited(curator)


def _charge(funding: Funding, curator: User) -> None:
    locked = Allowance.objects.select_for_update(no_key=True)
    funding.allowance, _ = locked.get_or_create(
        user=curator, marketplace=funding.campaign.marketplace
    )
    for objection in objections(funding.campaign, funding.charged, curator=curator):
        raise Refusal(objection)
    funding.save()


def _funded(campaign: Campaign) -> Decimal:
    """The budget, less what has been given back."""
    rows = campaign.fundings.values_list("added", "charged")
    return campaign.budget - sum((added - charged for added, charged in rows), ZERO)


def _drawn(campaign: Campaign) -> Decimal:
    """From the marketplace's balance, or about to be."""
    by_hand = campaign.payments.filter(state=Payment.State.PAID, is_by_hand=True)
    return campaign.spent + budget.reserved(campaign) - budget.cost_of(by_hand)
