"""Exports, a release, a backup and a restore, each timed from the start of its process."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.costs import Cost
from benchmarks.versions.homes import Home

OF_LABELS = ("coco", "csv", "yolo", "yolo-seg", "voc")
OF_PICTURES = ("masks", "crops")


def time_export(home: Home, name: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return home.run("export", "study", "--format", name, "--no-images", "--out", out)


def time_backup(home: Home) -> Iterator[tuple[str, Cost]]:
    """Of the rows. The files are only copied, by either."""
    shutil.rmtree(home.path / "files")
    with tempfile.TemporaryDirectory() as scratch:
        yield "Backup", home.run("backup", archive := Path(scratch, "backup.zip"))
        yield "Restore", Home(home.checkout, Path(scratch, "home")).run("restore", archive)
