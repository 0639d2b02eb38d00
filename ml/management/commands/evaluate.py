from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome, count
from common.errors import Refusal
from datasets.projects.lifecycle import require_project
from ml.kinds import MODEL_KINDS
from ml.management import domains
from ml.management.reports import describe_domains, describe_version
from ml.training import analyses as analysing
from ml.training import evaluation, versions


class Command(BaseCommand):
    help = "Score a model against today's labels on the val and test images."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument(
            "kind", metavar="MODEL", choices=MODEL_KINDS, help=", ".join(MODEL_KINDS)
        )
        parser.add_argument(
            "--number", type=count, metavar="N", help="default: the current version"
        )
        parser.add_argument(
            "--analyses",
            action="store_true",
            help="for materials: what context adds; takes minutes",
        )
        parser.add_argument(
            "--across", metavar="PROJECT", help="for fine: train on each, and test on both"
        )

    def run(
        self, *, name: str, kind: str, number: int | None, analyses: bool, **options: Any
    ) -> Outcome:
        if other := options["across"]:
            if kind != domains.KIND or number:
                raise Refusal(f"--across compares two projects' current {domains.KIND} models.")
            projects = require_project(name), require_project(other)
            with self.phases() as progress:
                return describe_domains(domains.compare_domains(*projects, progress))
        version = versions.require_version(require_project(name), kind, number)
        with self.phases() as progress:
            tables = analysing.analyse(version, progress) if analyses else []
            return describe_version(version, evaluation.evaluate(version, progress), tables=tables)
