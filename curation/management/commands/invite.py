from argparse import ArgumentParser
from typing import Any

from annotation.workers import tokens
from common.commands import BaseCommand, Outcome
from curation.common.addresses import site_url
from curation.workers import inviting
from datasets.projects import lifecycle


class Command(BaseCommand):
    help = "Print a personal link for each worker; whoever has one already keeps it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("names", metavar="NAME", nargs="+")
        parser.add_argument(
            "--contact",
            metavar="TEXT",
            default="",
            help="whom workers can ask about the study; needed unless it has one",
        )

    def run(self, *, project: str, names: list[str], contact: str, **options: Any) -> Outcome:
        invited = inviting.ensure_invited(lifecycle.require_project(project), names, contact)
        site = site_url()
        links = {name: site + tokens.worker_path(worker) for name, worker in invited.items()}
        lines = (f"{name}\t{link}" for name, link in links.items())
        return Outcome({"links": links}, "\n".join(lines))
