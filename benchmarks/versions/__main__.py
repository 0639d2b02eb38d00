"""Measures this checkout and an earlier one in turn, with the same Python.

    python -m benchmarks.versions CHECKOUT PICTURES [--scale 1] [--parts site exports backup]

PICTURES is a folder of images. Each checkout makes the synthetic study under its own schema.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.versions import commands
from benchmarks.versions.homes import Home
from benchmarks.versions.serving import measure_serving
from benchmarks.versions.starting import measure_starting
from impasto import APPS_ROOT

PARTS = ("site", "exports", "backup")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="1 is the paper's size")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier, tempfile.TemporaryDirectory() as this:
        both = [
            measure(checkout.resolve(), Path(folder), asked)
            for checkout, folder in ((asked.checkout, earlier), (APPS_ROOT, this))
        ]
        rows = []
        for (what, before), (_, now) in zip(*both, strict=True):
            rows.append([what, f"{before:,.2f}", f"{now:,.2f}", f"{before / now:.1f}"])
            print(*rows[-1], file=sys.stderr)
    print_table(["", asked.checkout.name, "This", "Ratio"], rows)


def measure(checkout: Path, folder: Path, asked: argparse.Namespace) -> Iterator[tuple[str, float]]:
    pictures = asked.pictures.resolve()
    if "site" in asked.parts:
        yield from measure_starting(home := Home(checkout, folder / "paintings"), pictures)
        yield from measure_serving(home)
    if {"exports", "backup"} & set(asked.parts):
        home = Home(checkout, folder / "study").fill(asked.scale, pictures)
    if "exports" in asked.parts:
        yield from commands.time_exports(home)
    if "backup" in asked.parts:
        yield from commands.time_backup(home)


if __name__ == "__main__":
    main()
