from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.projects.lifecycle import require_project
from ml.inference import outlines


class Command(BaseCommand):
    help = "Outline each region that has no outline."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        methods = outlines.method_names()
        parser.add_argument("--method", choices=methods, help="default: the study's method")

    def run(self, *, name: str, method: str | None, **options: Any) -> Outcome:
        project = require_project(name)
        outlines.forgive_failures(project)
        with self.progress("Outlining") as progress:
            counts = outlines.outline_regions(project, method=method, progress=progress)
            outlines.estimate_qualities(project)
        text = f"Regions outlined: {counts.outlined:,}."
        if counts.failed:
            text += f" Failed: {counts.failed:,}; the cause is printed above."
        return Outcome(asdict(counts), text, failed=counts.failed > 0)
