from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.projects.lifecycle import require_project
from ml.actions.densifying import Densify
from ml.inference import applying, outlines
from ml.management.options import add_project_and_model


class Command(BaseCommand):
    help = "Add the current model's regions, in place of an earlier version's, and outline them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_project_and_model(parser, Densify.name)
        parser.add_argument(
            "--no-outlines", action="store_true", help="leave them to `outline`, or to the site"
        )

    def run(self, *, name: str, model: str, no_outlines: bool, **options: Any) -> Outcome:
        project, outlined = require_project(name), outlines.OutlineCounts()
        with self.phases() as progress:
            counts = applying.apply(project, Densify.name, model, progress)
        if not no_outlines:
            with self.progress("Outlining") as bar:
                outlined = outlines.outline_regions(project, progress=bar)
        data = counts | asdict(outlined)
        text = ", ".join(f"{count:,} {what}" for what, count in data.items())
        return Outcome(data, f"Regions: {text}.", failed=outlined.failed > 0)
