from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from curation.common import sign_in
from datasets.projects import lifecycle


class Command(BaseCommand):
    help = "Print a new API token, which can do what USER can."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER", nargs="?", default=lifecycle.OPERATOR_NAME)

    def run(self, *, username: str, **options: Any) -> Outcome:
        token = sign_in.make_token(sign_in.require_account(username), "impasto token")
        return Outcome({"token": token}, token)
