from argparse import ArgumentParser
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.projects.lifecycle import require_project
from ml.actions.suggesting import SuggestFineLabels
from ml.inference import applying
from ml.management.options import add_project_and_model


class Command(BaseCommand):
    help = "Give model-made regions the fine labels that the current model suggests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_project_and_model(parser, SuggestFineLabels.name)

    def run(self, *, name: str, model: str, **options: Any) -> Outcome:
        with self.phases() as progress:
            counts = applying.apply(require_project(name), SuggestFineLabels.name, model, progress)
        text = f"Model-made regions with suggested fine labels: {counts['suggested']:,}."
        return Outcome(counts, text)
