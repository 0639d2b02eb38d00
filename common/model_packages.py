"""Whether PyTorch and what rests on it may be imported. `./run` starts the site before they come.

scripts/setup keeps two files in the virtual environment, and no other installation has them.
"""

import fcntl
import sys
from pathlib import Path

# There from before pip touches those packages until they are whole. It holds why that last failed.
OWED = Path(sys.prefix, "models-owed")
# Locked by whoever is installing them.
LOCK = Path(sys.prefix, "models.lock")

ARRIVING = "The models are still being installed. Work that needs them starts when they arrive."


def are_installed() -> bool:
    """Cheap enough to ask at every turn of a loop."""
    return not OWED.exists()


def why_missing() -> str:
    """A sentence or two for members, or empty if they are installed."""
    try:
        cause = OWED.read_text().strip()
    except FileNotFoundError:
        return ""
    if not cause and _is_locked(LOCK):
        return ARRIVING
    return (
        f"The models are not installed ({cause or 'their installation was stopped'}), and work "
        "that needs them waits. Run `scripts/setup models` in Impasto's folder."
    )


def _is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
