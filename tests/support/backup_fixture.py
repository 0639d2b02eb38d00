"""Makes a release's fixture: a backup, and beside it the exports that it must always give.

python -m tests.support.backup_fixture tests/fixtures/backups/VERSION
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.homes import start_django


def make_site(scratch):
    from annotation.pipeline import catch_up
    from datasets.models import Project
    from tests.support.experiments import open_experiment, stroke
    from tests.support.gallery import make_gallery
    from tests.support.study import answer, make_project
    from tests.support.whole_site import fill_project

    make_gallery(scratch / "gallery")
    solo = make_project("solo")
    fill_project(solo, scratch)
    catch_up(solo)
    open_experiment(solo, "brush")
    answer(solo, "brush", {"marks": [[stroke((150, 150))]]})
    Project.objects.update(origin="")


def holds(now, then):
    """Whether all that was exported then is exported now, which may have more fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def exports_of(impasto, projects=("gallery", "solo")):
    """Every table and COCO entry."""
    from tests.support.exports import read_csv

    found = {}
    for project in projects:
        with tempfile.TemporaryDirectory() as folder:
            for name in ("coco", "csv"):
                impasto.json(
                    "export",
                    project,
                    "--format",
                    name,
                    "--unreviewed",
                    "--no-images",
                    "--out",
                    folder,
                )
            coco = json.loads((Path(folder) / "annotations.json").read_text())
            del coco["info"]["date_created"]
            tables = {path.stem: read_csv(path) for path in sorted(Path(folder).glob("*.csv"))}
            found[project] = {"coco": coco, **tables}
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        start_django(Path(temporary) / "home")
        from tests.support.site import Installation

        make_site(Path(temporary))
        (target := Path(sys.argv[1])).mkdir(parents=True)
        site = Installation(Path(temporary) / "home")
        site.json("backup", target / "backup.zip")
        (target / "exports.json").write_text(json.dumps(exports_of(site), indent=1) + "\n")
