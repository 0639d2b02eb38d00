import gc
import sys
from pathlib import Path

__version__ = "0.8.1"

# A wheel keeps the apps inside this package; a checkout keeps them beside it.
_package = Path(__file__).resolve().parent
APPS_ROOT = _package / "_apps" if (_package / "_apps").is_dir() else _package.parent
sys.path.insert(0, str(APPS_ROOT))

# At Python's 700, a quarter of a large import goes on searching its rows for garbage.
gc.set_threshold(20_000)
