from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common.commands import BaseCommand, Outcome
from common.wording import count_of
from curation.releases import making
from curation.removing import finishing
from datasets.projects.lifecycle import require_project


class Command(BaseCommand):
    help = "Freeze the dataset as a named release, with checksums and a datasheet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="PROJECT")
        parser.add_argument("name", metavar="NAME", help="such as v1.0")
        parser.add_argument("--notes", default="", help="for the datasheet")
        parser.add_argument("--no-images", action="store_true", help="skip the image files")
        parser.add_argument(
            "--unreviewed", action="store_true", help="add a model's unreviewed regions"
        )
        parser.add_argument("--out", metavar="FILE", type=Path, help="copy its archive here too")

    def run(self, *, project_name: str, name: str, out: Path | None, **options: Any) -> Outcome:
        project = require_project(project_name)
        finishing.finish(project)
        if out:
            making.check_free(out)
        choices = making.Choices(
            name, options["notes"], not options["no_images"], options["unreviewed"]
        )
        with self.progress("Releasing") as progress:
            release = making.release_now(project, choices, progress)
        if out:
            making.copy_archive(release, out)
        sha256, counts = release.files[making.ARCHIVE]["sha256"], release.counts
        data = {"name": name, "sha256": sha256, "counts": counts, "changes": release.changes}
        text = (
            f"Released {release}: {count_of(counts['images'], 'image')} "
            f"and {count_of(counts['regions'], 'region')}.\n"
            f"SHA-256 of its archive: {sha256}"
        )
        return Outcome(data, text)
