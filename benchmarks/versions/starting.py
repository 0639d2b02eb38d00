"""How soon a command and `up` are ready, and what an idle site and its pictures take."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.versions.homes import Home

IDLE_SECONDS = 12


def measure_starting(home: Home, pictures: Path) -> Iterator[tuple[str, float]]:
    home.run("ingest", "paintings", pictures)
    originals = _bytes_in(home.path / "files/originals")
    yield "Disk for the pictures, over their originals'", _bytes_in(home.path / "files") / originals
    yield "`link`, seconds", median(home.run("link").seconds for _ in range(5))
    yield "`stats`, seconds", median(home.run("stats", "paintings").seconds for _ in range(3))
    began = time.perf_counter()
    with home.up(probe="/sign-in") as site:
        yield "`up` until a page answers, seconds", time.perf_counter() - began
        time.sleep(IDLE_SECONDS)
        yield (
            "An idle `up`, resident MB",
            sum(it.memory_info().rss for it in site.processes()) / 2**20,
        )


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
