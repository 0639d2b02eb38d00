import json
import subprocess
import sys

import pytest

from impasto import APPS_ROOT
from tests.support import parts


@pytest.mark.skipif(sys.platform != "linux", reason="The quota is Linux's prlimit")
@pytest.mark.parametrize("options", [[], ["--deployed"]], ids=["embedded", "deployed"])
def test_studies_and_their_pay_survive_a_round_of_faults(options):
    if options:
        parts.require_programs("initdb", "redis-server")
    command = [sys.executable, "-m", "benchmarks.faults", "--faults=11", "--no-models", *options]
    result = subprocess.run(command, cwd=APPS_ROOT, capture_output=True, text=True)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert report["problems"] == []
    # Under `up`, a process that has no work is not there to be killed.
    assert len(report["faults"]) >= (11 if options else 3)
    assert min(report["answers"], report["retries"]) > 0
