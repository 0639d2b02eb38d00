from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from annotation.ledger import allowances
from annotation.marketplaces import REMOTE
from common.commands import BaseCommand, Outcome
from common.errors import Refusal
from curation.campaigns.form import read_amount


class Command(BaseCommand):
    help = "Set how much of the site's marketplace balance a curator may spend in all, or show it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER")
        parser.add_argument("amount", metavar="AMOUNT", nargs="?", help="in the account's currency")
        parser.add_argument("--marketplace", choices=list(REMOTE), default="prolific")

    def run(
        self, *, username: str, amount: str | None, marketplace: str, **options: Any
    ) -> Outcome:
        user, market = User.objects.filter(username=username).first(), REMOTE[marketplace]
        if user is None:
            raise Refusal(f"There is no member “{username}”. Invite them to a project first.")
        if not allowances.is_limited(user):
            raise Refusal("The operator needs no allowance: the accounts are theirs.")
        if amount is not None:
            allowances.allow(user, market, read_amount(amount, required=False))
        found = allowances.statement_of(user, marketplace)
        data = {"allowed": found.allowed, "used": found.used, "left": found.left}
        return Outcome(data, allowances.describe(user, market))
