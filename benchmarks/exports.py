"""Times `impasto export` in a process of its own, start included."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.costs import run_python


class ExportCost(NamedTuple):
    regions: int
    seconds: float
    megabytes: float


def time_export(project: str, format_name: str) -> ExportCost:
    with tempfile.TemporaryDirectory() as out:
        options = "--format", format_name, "--no-images", "--out", out
        cost = run_python("manage.py", "export", project, *options)
        manifest = json.loads(Path(out, "impasto-export.json").read_text())
    return ExportCost(manifest["counts"]["regions"], *cost)
