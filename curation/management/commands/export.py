from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common.commands import BaseCommand, Outcome
from common.wording import count_of
from curation.exports.orders import Order, export_to_folder
from curation.filters.arguments import add_filter_arguments, filters_from
from curation.removing import finishing
from datasets.exporters import FORMATS
from datasets.exporters.writing import omissions
from datasets.projects.lifecycle import require_project


class Command(BaseCommand):
    help = "Write a project's dataset, or a selection of it, to a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--format", choices=FORMATS, default="coco", help="default: coco")
        parser.add_argument("--out", metavar="DIR", type=Path, required=True)
        parser.add_argument("--no-images", action="store_true", help="skip the image files")
        add_filter_arguments(parser)

    def run(self, *, name: str, out: Path, no_images: bool, **options: Any) -> Outcome:
        project = require_project(name)
        finishing.finish(project)
        order = Order(options["format"], not no_images, filters_from(project, options))
        with self.progress("Exporting") as progress:
            counts = export_to_folder(project, order, out, progress)
        lines = [
            f"Exported {count_of(counts['images'], 'image')} "
            f"with {count_of(counts['regions'], 'region')} to {out}.",
            *omissions(FORMATS[order.format], counts),
        ]
        if counts["unreviewed_left_out"]:
            lines.append("--unreviewed adds the model's regions.")
        if counts["regions_without_outline"]:
            lines.append("`impasto outline` makes the missing outlines.")
        return Outcome(counts, "\n".join(lines))
