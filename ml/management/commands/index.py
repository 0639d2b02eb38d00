from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.images import embeddings
from datasets.models import Project
from datasets.projects.lifecycle import require_project
from ml.inference import indexing
from ml.vision.base import WeightsUnavailable


class Command(BaseCommand):
    help = "Embed each image and region that is not yet in the index."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--no-search", action="store_true", help="only what priors need")

    def run(self, *, name: str, no_search: bool, **options: Any) -> Outcome:
        project = require_project(name)
        embeddings.forgive_failures(project)
        with self.progress("Indexing") as progress:
            counts = indexing.index_project(project, progress=progress)
        outcome = Outcome(asdict(counts), _describe(counts), failed=counts.failed > 0)
        return outcome if no_search else self.index_for_search(project, outcome)

    def index_for_search(self, project: Project, so_far: Outcome) -> Outcome:
        try:
            with self.progress("Indexing for search") as progress:
                counts = indexing.index_project(project, embeddings.SEARCH_MODEL, progress)
        except WeightsUnavailable as error:
            # Priors do not need these weights, so a study can do without.
            text = f"{so_far.text}\nNothing was indexed for search. {error}"
            return Outcome(so_far.data | {"search": {"error": str(error)}}, text, so_far.failed)
        text, failed = f"{so_far.text}\nFor search: {_describe(counts)}", counts.failed > 0
        return Outcome(so_far.data | {"search": asdict(counts)}, text, so_far.failed or failed)


def _describe(counts: indexing.IndexCounts) -> str:
    text = f"Images embedded: {counts.images:,}. Regions embedded: {counts.regions:,}."
    return (
        f"{text} Failed: {counts.failed:,}; the cause is printed above." if counts.failed else text
    )
