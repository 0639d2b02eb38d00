from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from curation.exporting import export_to_folder
from datasets.exporters import EXPORTERS
from datasets.projects import require_project
from jobs.commands import BaseCommand, Outcome


class Command(BaseCommand):
    help = "Write a project's dataset to a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--format", choices=EXPORTERS, default="coco", help="default: coco")
        parser.add_argument("--out", metavar="DIR", type=Path, required=True)
        parser.add_argument("--no-images", action="store_true", help="COCO: skip the image files")

    def run(self, *, name: str, out: Path, no_images: bool, **options: Any) -> Outcome:
        project = require_project(name)
        with self.progress("Exporting") as progress:
            counts = export_to_folder(
                project, options["format"], out, with_images=not no_images, progress=progress
            )
        text = f"Wrote {counts['images']:,} images and {counts['regions']:,} regions to {out}."
        if missing := counts["regions_without_outline"]:
            text += f" {missing:,} have no outline yet; `impasto outline` makes them."
        return Outcome(counts, text)
