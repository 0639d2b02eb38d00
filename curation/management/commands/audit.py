from argparse import ArgumentParser
from typing import Any

from annotation.pipeline import catch_up
from annotation.questions import audits
from common.commands import BaseCommand, Outcome, count
from common.wording import count_of
from curation.training.audit_api import describe_audit
from datasets.projects.lifecycle import require_project
from ml.kinds import MODEL_KINDS
from ml.training.versions import require_version

LINE = "{name}: {good:.0%} good ({low:.0%} to {high:.0%}), from {judged:,} judged"


class Command(BaseCommand):
    help = "Have workers judge a model's regions, or say how many they found good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("kind", metavar="MODEL", choices=MODEL_KINDS, help="such as detector")
        parser.add_argument(
            "--number", type=count, metavar="N", help="default: the current version"
        )
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--start", action="store_true", help="ask about a sample")
        action.add_argument("--all", action="store_true", help="ask about every region")
        action.add_argument("--stop", action="store_true", help="the verdicts so far stay")

    def run(self, *, name: str, kind: str, number: int | None, **options: Any) -> Outcome:
        project = require_project(name)
        version = require_version(project, kind, number)
        if options["start"] or options["all"]:
            audits.request_audit(project, version.maker, is_sample=options["start"])
        elif options["stop"]:
            audits.stop_audit(project, version.maker)
        catch_up(project)
        audit = describe_audit(version)
        lines = [LINE.format(**row) for row in audit["precision"] if row["judged"]]
        waiting = f"{version} has {count_of(audit['waiting'], 'region')} awaiting votes."
        return Outcome(audit, "\n".join([waiting, *lines]))
