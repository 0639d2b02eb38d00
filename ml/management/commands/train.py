from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from common.commands import BaseCommand, Outcome, count
from datasets.projects.lifecycle import require_project
from ml.kinds import MODEL_KINDS
from ml.management import foreground
from ml.management.options import add_project_and_kind, kinds_with
from ml.management.reports import describe_version
from ml.training import versions


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError("give NAME=VALUE, such as learning_rate=0.001")
    return name, value


class Command(BaseCommand):
    help = "Train a new version of a model, or go on with one that was stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_project_and_kind(parser)
        methods = (f"{kind.name}: {' or '.join(kind.methods)}" for kind in MODEL_KINDS.values())
        parser.add_argument("--method", help="; ".join(methods))
        parser.add_argument("--steps", type=count, metavar="N", help="default: by data and device")
        parser.add_argument(
            "--set", type=setting, action="append", default=[], metavar="NAME=VALUE"
        )
        parser.add_argument("--seed", type=count, default=0, metavar="N")
        parser.add_argument(
            "--start-from",
            metavar="PROJECT",
            help=f"its current {kinds_with('is_transferable')} weights",
        )
        parser.add_argument("--fresh", action="store_true", help="do not resume a stopped run")

    def run(self, *, name: str, kind: str, start_from: str | None, **options: Any) -> Outcome:
        project = require_project(name)
        source = versions.require_version(require_project(start_from), kind) if start_from else None
        steps = {} if options["steps"] is None else {"steps": options["steps"]}
        version = foreground.begin(
            project,
            kind,
            is_fresh=options["fresh"],
            method=options["method"],
            seed=options["seed"],
            overrides=dict(options["set"]) | steps,
            started_from=source,
        )
        if version.settings:
            self.stderr.write(f"Resuming {version}, on the labels it began with.", style_func=str)
        with self.phases() as progress:
            foreground.train(version, progress)
        return describe_version(version, version.scores, note=version.verdict)
