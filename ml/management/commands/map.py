from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common.commands import BaseCommand, Outcome
from datasets.models import Split
from datasets.projects.lifecycle import require_project
from ml.inference import map_files


class Command(BaseCommand):
    help = (
        "Write a PNG for each image, in which each pixel is a material's category id, or unknown."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--out", metavar="DIR", type=Path, required=True)
        parser.add_argument("--split", choices=Split.values, help="default: every image")
        parser.add_argument(
            "--forced", action="store_true", help="give every pixel a material, however unsure"
        )

    def run(
        self, *, name: str, out: Path, split: str | None, forced: bool, **options: Any
    ) -> Outcome:
        with self.phases() as progress:
            count = map_files.write_maps(
                require_project(name), out, split=split, forced=forced, progress=progress
            )
        return Outcome({"maps": count}, f"Wrote {count:,} maps to {out}.")
