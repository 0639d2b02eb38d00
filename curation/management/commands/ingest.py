import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from common.commands import BaseCommand, Outcome, count
from common.errors import Refusal
from curation.imports import foreground
from curation.imports.encoding_options import add_encoding_options, encodings_in
from curation.imports.reports import describe_preview, describe_report
from datasets.importers.preview import Preview
from datasets.importers.sources.choice import is_search

ASKS_ABOVE_DOWNLOADS = 500
SOURCE_HELP = (
    "a folder, a ZIP, a table of image URLs or a IIIF manifest, as a path or an address; "
    "s3://BUCKET/PREFIX; or met:WORDS, chicago:WORDS, cleveland:WORDS"
)


class Command(BaseCommand):
    help = "Import images, creating the project if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
        parser.add_argument(
            "--metadata", metavar="FILE", type=Path, help="a table; default: the source's only one"
        )
        parser.add_argument("--annotations", metavar="COCO.json", type=Path)
        add_encoding_options(parser)
        parser.add_argument("--study", metavar="solo|crowd|paper|FILE", help="default: solo")
        limit_help = (
            f"only the first N images; default for a search: {foreground.DEFAULT_SEARCH_LIMIT}"
        )
        parser.add_argument("--limit", metavar="N", type=count, help=limit_help)
        parser.add_argument(
            "--preview", action="store_true", help="say what it would import, and stop"
        )
        parser.add_argument("--yes", action="store_true", help="do not ask before many downloads")

    def run(self, *, name: str, source: str, limit: int | None, **options: Any) -> Outcome:
        if limit == 0:
            raise Refusal("--limit must be 1 or more.")
        most = limit or foreground.DEFAULT_SEARCH_LIMIT
        with ExitStack() as resources:
            with self.progress("Looking") as looking:
                preparing = foreground.prepare(
                    name,
                    source,
                    metadata_path=options["metadata"],
                    coco_path=options["annotations"],
                    study_source=options["study"],
                    limit=limit,
                    # A museum's search can take minutes; a folder is listed at once.
                    progress=lambda n, _: looking(n, most) if is_search(source) else None,
                    **encodings_in(options),
                )
                ready = resources.enter_context(preparing)
            if options["preview"]:
                return Outcome(asdict(ready.preview), describe_preview(ready.preview))
            if not options["yes"] and not self.is_wanted(ready.preview):
                raise Refusal("Nothing was imported.")
            with self.progress("Importing") as progress:
                project, report = ready.run(progress)
        data = {"project": project.slug, **asdict(report)}
        return Outcome(data, describe_report(project, report), failed=bool(report.refused))

    def is_wanted(self, preview: Preview) -> bool:
        """A script is never asked."""
        if preview.downloads <= ASKS_ABOVE_DOWNLOADS or self.as_json or not sys.stdin.isatty():
            return True
        return self.is_agreed(describe_preview(preview), "Import them?")
