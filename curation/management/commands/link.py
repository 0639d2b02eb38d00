from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from curation.common import sign_in
from datasets.projects import lifecycle


class Command(BaseCommand):
    help = "Print a one-time sign-in link; with --project, make USER a curator of it first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER", nargs="?", default=lifecycle.OPERATOR_NAME)
        parser.add_argument("--project")

    def run(self, *, username: str, project: str | None, **options: Any) -> Outcome:
        if project:
            joined = lifecycle.require_project(project)
            user, landing = lifecycle.add_curator(joined, username), joined.get_absolute_url()
        else:
            user, landing = sign_in.require_account(username), "/"
        link = sign_in.make_link(user, landing=landing)
        return Outcome({"sign_in": link}, link)
