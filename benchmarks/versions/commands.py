"""Exports, a release, a backup and a restore, each timed from the start of its process."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.versions.homes import Home

FORMATS = ("coco", "csv", "yolo", "yolo-seg", "voc")
# Each image takes as long as the next, so these are timed on the images of so many years of 550.
YEARS_OF = {"masks": 55, "crops": 22}


def time_exports(home: Home) -> Iterator[tuple[str, float]]:
    for name in (*FORMATS, *YEARS_OF):
        some = ("--year-to", 1399 + YEARS_OF[name]) if name in YEARS_OF else ()
        with tempfile.TemporaryDirectory() as out:
            cost = home.run("export", "study", "--format", name, "--no-images", "--out", out, *some)
        share = f", of {YEARS_OF[name] / 550:.0%} of the images" if some else ""
        yield f"Export as `{name}`{share}, seconds", cost.seconds
    yield "A release, seconds", home.run("release", "study", "v1", "--no-images").seconds


def time_backup(home: Home) -> Iterator[tuple[str, float]]:
    """Of the rows alone, since files are only copied."""
    shutil.rmtree(home.path / "files")
    with tempfile.TemporaryDirectory() as scratch:
        archive, empty = Path(scratch, "backup.zip"), Home(home.checkout, Path(scratch, "home"))
        began = time.perf_counter()
        # It ends by reporting the missing files.
        with suppress(RuntimeError):
            home.run("backup", archive)
        yield "Backing up, seconds", time.perf_counter() - began
        yield "Restoring, seconds", empty.run("restore", archive).seconds
