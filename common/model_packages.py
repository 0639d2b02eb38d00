"""`./run` starts the site before PyTorch has come. This keeps it from being imported half there.

scripts/setup keeps two files in the virtual environment, and no other installation has them.
"""

import fcntl
import sys
from contextlib import suppress
from importlib import invalidate_caches
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any

from common.errors import Refusal

# There from before pip touches those packages until they are whole.
OWED = Path(sys.prefix, "models-owed")
# Locked by whoever is installing them.
LOCK = Path(sys.prefix, "models.lock")
# transformers looks for torch once, as it is imported.
PACKAGES = ("timm", "torch", "torchvision", "transformers")

ARRIVING = "PyTorch is still being installed. Work that needs a model starts when it has arrived."
MISSING = "PyTorch's installation did not finish. Run `scripts/setup models` in Impasto's folder."


def are_arriving() -> bool:
    return OWED.exists() and not _take_lock(fcntl.LOCK_NB)


def why_missing() -> str:
    """For members. Empty if they are installed."""
    if are_arriving():
        return ARRIVING
    return MISSING if OWED.exists() else ""


def guard_imports() -> None:
    """Importing one of them then waits for the installation, or refuses if it has failed."""
    if OWED.exists():
        sys.meta_path.insert(0, _Guard())


class _Guard(MetaPathFinder):
    def find_spec(self, name: str, *where: Any) -> None:
        if name in PACKAGES:
            if are_arriving():
                print(ARRIVING, file=sys.stderr)
                _take_lock()
            if OWED.exists():
                raise Refusal(MISSING)
            invalidate_caches()


def _take_lock(flags: int = 0) -> bool:
    """And let it go again."""
    try:
        with suppress(FileNotFoundError), LOCK.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | flags)
    except BlockingIOError:
        return False
    return True
