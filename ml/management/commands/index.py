from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.images import embeddings
from datasets.projects.lifecycle import require_project
from ml.inference import indexing


class Command(BaseCommand):
    help = "Embed each image and region that is not yet in the index."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")

    def run(self, *, name: str, **options: Any) -> Outcome:
        project = require_project(name)
        embeddings.forgive_failures(project)
        with self.progress("Indexing") as progress:
            counts = indexing.index_project(project, progress=progress)
        text = f"Images embedded: {counts.images:,}. Regions embedded: {counts.regions:,}."
        if counts.failed:
            text += f" Failed: {counts.failed:,}; the cause is printed above."
        return Outcome(asdict(counts), text, failed=counts.failed > 0)
