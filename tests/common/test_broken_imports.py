import os
import subprocess
import sys

import pytest

from impasto import APPS_ROOT

PROGRAM = """
from common.broken_imports import end_process_if_import_broke
from ml.vision.base import loading_weights

def work():
    {work}

def serve():
    try:
        work()
    except Exception as error:
        end_process_if_import_broke(error)

serve()
"""
NO_ROOM = "raise OSError(28, 'No space left on device')"


@pytest.mark.parametrize(
    ("work", "module", "status"),
    [
        ("import heavy", NO_ROOM, os.EX_TEMPFAIL),
        ("with loading_weights('No weights'): import heavy", NO_ROOM, os.EX_TEMPFAIL),
        ("import heavy", "raise ValueError", 0),
        (NO_ROOM, "", 0),
    ],
)
def test_only_an_outage_in_an_import_ends_the_process(tmp_path, work, module, status):
    (tmp_path / "heavy.py").write_text(module)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (APPS_ROOT, tmp_path)))}
    program = [sys.executable, "-c", PROGRAM.format(work=work)]
    assert subprocess.run(program, env=environment, capture_output=True).returncode == status
