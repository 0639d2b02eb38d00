from argparse import ArgumentParser
from typing import Any

from curation import sign_in
from datasets import projects
from jobs.commands import BaseCommand, Outcome


class Command(BaseCommand):
    help = "Print a one-time sign-in link; with --project, make USER a curator of it first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER", nargs="?", default=projects.OPERATOR_NAME)
        parser.add_argument("--project")

    def run(self, *, username: str, project: str | None, **options: Any) -> Outcome:
        if project:
            joined = projects.require_project(project)
            user, landing = projects.add_curator(joined, username), joined.get_absolute_url()
        else:
            user, landing = sign_in.require_account(username), "/"
        link = sign_in.make_link(user, landing=landing)
        return Outcome({"sign_in": link}, link)
