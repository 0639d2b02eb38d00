"""The real settings on a scratch home, so that no test can touch anyone's data."""

import atexit
import os
import shutil
import tempfile

for name in ("DATABASE_URL", "REDIS_URL", "IMPASTO_URL", "IMPASTO_SECRET_KEY", "IMPASTO_DEBUG"):
    os.environ.pop(name, None)
os.environ["IMPASTO_HOME"] = tempfile.mkdtemp(prefix="impasto-test-")
atexit.register(shutil.rmtree, os.environ["IMPASTO_HOME"], ignore_errors=True)

from impasto.settings import *  # noqa: E402, F403
