"""The real settings on a scratch home, so that no test can touch anyone's data."""

import atexit
import os
import shutil
import tempfile

for name in (
    "DATABASE_URL",
    "REDIS_URL",
    "IMPASTO_URL",
    "IMPASTO_SECRET_KEY",
    "IMPASTO_DEBUG",
    "IMPASTO_S3_BUCKET",
    "IMPASTO_LOG_FORMAT",
):
    os.environ.pop(name, None)
# No test may reach a real marketplace, or have boto3 ask a cloud for keys.
for name in [name for name in os.environ if name.startswith(("IMPASTO_MTURK", "IMPASTO_PROLIFIC"))]:
    del os.environ[name]
# Nor a museum: nothing listens on this port.
for name in ("MET", "CHICAGO", "CLEVELAND"):
    os.environ[f"IMPASTO_{name}_URL"] = "http://127.0.0.1:9"
os.environ.pop("IMPASTO_IMPORT_NETWORKS", None)
# Or every site that a test starts would spend its cores on indexing.
os.environ["IMPASTO_SEARCH_INDEX"] = "0"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
if "PYTEST_XDIST_WORKER" in os.environ:
    # torch's threads spin while they wait for each other, which is ruinous on shared cores.
    os.environ["OMP_NUM_THREADS"] = "1"
os.environ["IMPASTO_HOME"] = tempfile.mkdtemp(prefix="impasto-test-")
atexit.register(shutil.rmtree, os.environ["IMPASTO_HOME"], ignore_errors=True)

from impasto.settings import *  # noqa: E402, F403

# Or each new test client would list every static file before its first request.
WHITENOISE_AUTOREFRESH = True
