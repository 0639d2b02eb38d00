from argparse import ArgumentParser
from typing import Any

from curation import sign_in
from datasets import projects
from jobs.commands import BaseCommand, Outcome


class Command(BaseCommand):
    help = "Print a new API token, which can do what USER can."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER", nargs="?", default=projects.OPERATOR_NAME)

    def run(self, *, username: str, **options: Any) -> Outcome:
        token = sign_in.make_token(sign_in.require_account(username), "impasto token")
        return Outcome({"token": token}, token)
