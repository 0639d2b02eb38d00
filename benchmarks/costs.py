"""What a piece of work costs, in this process or in one of its own. Memory is Linux's count."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from impasto import APPS_ROOT

# A process inherits its parent's peak, so a small one stands between.
REPORTING_PEAK = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=sys.stderr); "
    "_, status, usage = os.wait4(child.pid, 0); print(usage.ru_maxrss); sys.exit(bool(status))"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(work: Callable[[], object]) -> Cost:
    """Its memory is what the process's peak rose by."""
    Path("/proc/self/clear_refs").write_text("5")
    before, began = _peak_megabytes(), time.perf_counter()
    work()
    return Cost(time.perf_counter() - began, _peak_megabytes() - before)


def run_python(
    *arguments: object, checkout: Path = APPS_ROOT, environment: Mapping[str, str] = os.environ
) -> Cost:
    """With that checkout's code, from the start of the process."""
    command = [sys.executable, "-S", "-c", REPORTING_PEAK, sys.executable, *map(str, arguments)]
    variables = {**environment, "PYTHONPATH": str(checkout)}
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        ended = subprocess.run(
            command, cwd=checkout, env=variables, stdout=subprocess.PIPE, stderr=log
        )
        seconds = time.perf_counter() - began
        if ended.returncode:
            log.seek(0)
            raise RuntimeError(f"{arguments} failed: {log.read()[-3000:]}")
    return Cost(seconds, int(ended.stdout) / 1024)


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
