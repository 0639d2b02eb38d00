"""Times `impasto export` in a process of its own, start included."""

import json
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from impasto import APPS_ROOT

# Linux's count of its peak memory, in kilobytes.
REPORTING_MEMORY = (
    "from impasto.cli import main; main(); "
    "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
)


class Cost(NamedTuple):
    regions: int
    seconds: float
    megabytes: float


def time_export(project: str, format_name: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        arguments = [
            "export",
            project,
            "--format",
            format_name,
            "--no-images",
            "--json",
            "--out",
            out,
        ]
        began = time.perf_counter()
        command = [sys.executable, "-c", REPORTING_MEMORY, *arguments]
        output = subprocess.run(command, cwd=APPS_ROOT, check=True, capture_output=True).stdout
        seconds = time.perf_counter() - began
    counts, kilobytes = map(json.loads, output.splitlines())
    return Cost(counts["regions"], seconds, kilobytes / 1024)
