"""Makes the synthetic study. It is run as a script, under the code of either checkout."""

import os
import runpy
import sys
from pathlib import Path

from benchmarks.homes import start_django

if __name__ == "__main__":
    start_django(Path(os.environ["IMPASTO_HOME"]))
    from benchmarks.synthetic import make_study

    project = make_study("study", float(sys.argv[1])).project
    pictures = runpy.run_path(str(Path(__file__).parents[1] / "pictures.py"))
    pictures["lend_pictures"](project, Path(sys.argv[2]))
