from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.projects.lifecycle import require_project
from ml.inference.suggestions import SUGGESTERS, suggest


class Command(BaseCommand):
    help = "Give model-made regions the fine labels that the current model suggests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument(
            "--model", choices=SUGGESTERS, default="fine", help="default: %(default)s"
        )

    def run(self, *, name: str, model: str, **options: Any) -> Outcome:
        with self.phases() as progress:
            count = suggest(require_project(name), model, progress)
        text = f"Model-made regions with suggested {SUGGESTERS[model].suggests}: {count:,}."
        return Outcome({"suggested": count}, text)
