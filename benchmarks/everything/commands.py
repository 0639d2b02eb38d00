"""Times each command that needs no model, from the start of its process, on a copy of the home."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchmarks.costs import run_python
from benchmarks.everything.study import SLUG
from benchmarks.everything.timings import Timing
from datasets.exporters import FORMATS
from impasto.environment import SQLITE_FILE

# One that takes longer is run only once.
REPEATED_UNDER_SECONDS = 3
# Not `doctor` and `repair`, which would find every lent picture wrong.
COMMANDS = [
    *("--help", "link", "token"),
    *(f"{name} {SLUG}" for name in ("stats", "forecast", "experiment", "reconcile")),
    f"invite {SLUG} Second",
    f"ledger {SLUG} --out OUT",
    f"search {SLUG} --like 50.jpg",
    f"audit {SLUG} detector",
    *(f"export {SLUG} --format {name} --no-images --out OUT" for name in FORMATS),
    f"release {SLUG} v1 --no-images",
    f"remove {SLUG} --image 7.jpg --yes",
]


def time_commands(wanted: re.Pattern[str]) -> Iterator[Timing]:
    connection.close()
    with tempfile.TemporaryDirectory() as home:
        shutil.copy(settings.IMPASTO_HOME / SQLITE_FILE, home)
        Path(home, "files").symlink_to(settings.MEDIA_ROOT)
        for command in COMMANDS:
            if wanted.search(name := f"impasto {command}".removesuffix(" --out OUT")):
                yield _timed(name, command, home)


def _timed(name: str, command: str, home: str) -> Timing:
    def run() -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as scratch:
            arguments = command.replace("OUT", f"{scratch}/out").split()
            return run_python(
                "manage.py", *arguments, environment=os.environ | {"IMPASTO_HOME": home}
            )

    try:
        seconds, megabytes = run()
    except RuntimeError:
        return Timing(name, 0, None, 0, was_done=False)
    is_repeated = seconds < REPEATED_UNDER_SECONDS and not command.startswith(("release", "remove"))
    return Timing(name, seconds, run()[0] if is_repeated else None, megabytes)
