"""Times every page, API call and command at each size, and lists the worst first.

    python -m benchmarks.everything PICTURES [--sizes small paper] [--only PATTERN] [--keep FOLDER]

PICTURES is a folder of JPEG files, a few of which stand for all the study's images.
"""

import argparse
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from benchmarks.everything.timings import Timing
from benchmarks.homes import start_django
from benchmarks.markdown import print_table

# The share of the paper's images, and the number of materials.
SIZES = {"small": (122 / 19_325, 15), "paper": (1, 15), "tenfold": (10, 15), "wide": (0.0075, 2000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", type=re.compile, default="", help="such as ^GET or ^impasto")
    parser.add_argument("--keep", type=Path, help="where the studies stay, for the next run")
    asked, found = parser.parse_args(), {}
    for size in asked.sizes:
        # Django takes one home in a process.
        with (
            tempfile.TemporaryDirectory() as scratch,
            ProcessPoolExecutor(1, get_context("fork")) as process,
        ):
            home = (asked.keep or Path(scratch)) / size
            timings = process.submit(measure, size, home, asked.pictures, asked.only).result()
        found[size] = {timing.name: timing for timing in timings}
    report(found)


def measure(size: str, home: Path, pictures: Path, wanted: re.Pattern[str]) -> list[Timing]:
    is_new = not home.exists()
    start_django(home)
    from benchmarks.everything import calls, commands, study

    if is_new:
        study.make(*SIZES[size], pictures)
    timings = []
    for timing in chain(calls.time_calls(wanted), commands.time_commands(wanted)):
        print(size, timing.name, describe(timing._replace(was_done=True)), file=sys.stderr)
        timings.append(timing)
    return timings


def report(found: dict[str, dict[str, Timing]]) -> None:
    done = sorted(
        (timing for its in found.values() for timing in its.values() if timing.was_done),
        key=lambda timing: -timing.cold,
    )
    names = dict.fromkeys(timing.name for timing in done)
    rows = ([name, *(describe(its[name]) for its in found.values())] for name in names)
    print_table(["Seconds cold; warm; MB", *found], rows)
    refused = sorted({name for its in found.values() for name in its} - names.keys())
    print("Refused in this study's state, and so not timed:", *refused, sep="\n  ")


def describe(timing: Timing) -> str:
    warm = "-" if timing.warm is None else f"{timing.warm:.3f}"
    return f"{timing.cold:.2f}; {warm}; {timing.megabytes:.0f}" if timing.was_done else "refused"


if __name__ == "__main__":
    main()
