"""Workers with a personal link. Impasto keeps the account, and the curator pays by hand."""

from decimal import Decimal

from annotation.marketplaces.base import Account, Marketplace
from annotation.money import ZERO


class Invitations(Marketplace):
    name = "invitations"
    title = "Invitation links"
    summary = "Pay the people you invite, by the page. You get a table of what each is owed."

    def account(self) -> Account:
        return Account()

    def reward_fee(self, reward: Decimal) -> Decimal:
        return ZERO
