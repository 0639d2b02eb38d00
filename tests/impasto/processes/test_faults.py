import json
import subprocess
import sys

import pytest

from impasto import APPS_ROOT
from tests.support import parts


@pytest.mark.skipif(sys.platform != "linux", reason="The quota is Linux's prlimit")
@pytest.mark.parametrize(
    ("options", "kinds"), [([], 9), (["--deployed"], 11)], ids=["embedded", "deployed"]
)
def test_a_study_survives_one_fault_of_each_kind(options, kinds):
    if options:
        parts.require_programs("initdb", "redis-server")
    command = [sys.executable, "-m", "benchmarks.faults", "--faults", str(kinds), *options]
    result = subprocess.run(command, cwd=APPS_ROOT, capture_output=True, text=True)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert (report["problems"], len(report["faults"])) == ([], kinds)
    assert min(report["answers"], report["retries"]) > 0
