from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from curation.ingesting import describe_report, ingest_folder
from jobs.commands import BaseCommand, Outcome


class Command(BaseCommand):
    help = "Import a folder of images, creating the project if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("source", metavar="SOURCE", type=Path, help="a folder of images")
        parser.add_argument(
            "--metadata", metavar="FILE", type=Path, help="a CSV; default: the folder's only one"
        )
        parser.add_argument("--annotations", metavar="COCO.json", type=Path)
        parser.add_argument("--study", metavar="paper|solo|FILE", help="default: solo")

    def run(self, *, name: str, source: Path, **options: Any) -> Outcome:
        with self.progress("Importing") as progress:
            project, report = ingest_folder(
                name,
                source,
                metadata_path=options["metadata"],
                coco_path=options["annotations"],
                study_source=options["study"],
                progress=progress,
            )
        data = {"project": project.slug, **asdict(report)}
        return Outcome(data, describe_report(project, report), failed=bool(report.refused))
