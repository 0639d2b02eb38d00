"""Import speed beside a bare pyvips loop, a second import, and a huge scan's memory.

python -m benchmarks.importing FOLDER_OF_JPEGS
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pyvips

from benchmarks.homes import start_django
from benchmarks.markdown import print_table

ROUNDS = 3
SCAN_WH = (20_000, 13_000)


def bare_loop(images: list[Path], out: Path) -> None:
    """The same derivatives, with no hash, original, metadata or database."""

    def derive(number: int) -> None:
        full = str(out / f"{number}.jpg")
        image = pyvips.Image.new_from_file(str(images[number]), access="sequential")
        if image.get_typeof("icc-profile-data"):
            image = image.icc_transform("srgb", embedded=True)
        image.colourspace("srgb").jpegsave(full, Q=95, subsample_mode="off", keep="none")
        pyvips.Image.thumbnail(full, 720, size="down").jpegsave(f"{full}.jpg", Q=82, keep="none")
        pyvips.Image.new_from_file(full, access="sequential").dzsave(
            str(out / str(number)), tile_size=510, depth="onetile", suffix=".jpg[Q=88,keep=none]"
        )

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(derive, range(len(images))))


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def one_round(folder: Path, *, with_bare_loop: bool) -> tuple[float, float, float, float]:
    """In a new process and home: seconds of the bare loop and of two imports, and peak MB."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as out:
        start_django(Path(home))
        from common.progress import no_progress
        from curation.imports import foreground

        def ingest() -> None:
            with foreground.prepare("benchmark", str(folder)) as ready:
                assert not ready.run(no_progress)[1].refused

        images = sorted(folder.rglob("*.jpg")) if with_bare_loop else []
        bare = seconds_of(lambda: bare_loop(images, Path(out)))
        first, again = seconds_of(ingest), seconds_of(ingest)
    return bare, first, again, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with processes, tempfile.TemporaryDirectory() as scans:
        rounds = [
            processes.submit(one_round, folder, with_bare_loop=True).result() for _ in range(ROUNDS)
        ]
        processes.submit(save_scan, next(folder.rglob("*.jpg")), Path(scans)).result()
        _, scan, _, peak = processes.submit(one_round, Path(scans), with_bare_loop=False).result()
    bare, first, again, _ = map(statistics.median, zip(*rounds, strict=True))
    print_table(
        ["Work", "Result"],
        [
            ["A bare pyvips loop", f"{bare:.1f} s"],
            ["Importing", f"{first:.1f} s, {first / bare:.2f} times that"],
            ["Importing again", f"{again:.2f} s, {first / again:.0f} times faster"],
            ["A 260-megapixel scan", f"{scan:.0f} s, {peak:.0f} MB"],
        ],
    )


def save_scan(source: Path, folder: Path) -> None:
    """Stored on its side, which is the costly case."""
    scan = pyvips.Image.thumbnail(str(source), SCAN_WH[0], height=SCAN_WH[1], size="force").copy()
    scan.set_type(pyvips.GValue.gint_type, "orientation", 6)
    scan.jpegsave(str(folder / "scan.jpg"), Q=90)


if __name__ == "__main__":
    main()
