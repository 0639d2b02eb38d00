from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common.commands import BaseCommand, Outcome
from impasto.backups.writing import back_up


class Command(BaseCommand):
    help = "Write the whole site to one file. It may be running."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="FILE", type=Path)

    def run(self, *, path: Path, **options: Any) -> Outcome:
        with self.phases() as progress:
            manifest = back_up(path, progress)
        rows, megabytes = sum(manifest["rows"].values()), path.stat().st_size / 2**20
        text = f"{path}: {rows:,} rows and {manifest['files']:,} files, {megabytes:,.1f} MB."
        text += " It names workers, so keep it private."
        if missing := manifest["files_missing"]:
            text += (
                f"\nIt is not whole: {missing:,} files of images, models or releases were not "
                "found. Check that IMPASTO_HOME and IMPASTO_S3_BUCKET are the site's."
            )
        return Outcome(manifest, text, failed=bool(missing))
