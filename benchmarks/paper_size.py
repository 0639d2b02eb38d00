"""Leasing, the dashboard and exports on a synthetic project of the paper's size, on SQLite.

python -m benchmarks.paper_size
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median
from typing import TYPE_CHECKING

import django

from impasto import APPS_ROOT

if TYPE_CHECKING:
    from datasets.models import Project

IMAGES, REGIONS = 19_325, 227_810
BATCH_SIZE = 5000
POLYGON_POINTS = 60


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.pop("REDIS_URL", None)
        os.environ.update(IMPASTO_HOME=home, DJANGO_SETTINGS_MODULE="impasto.settings")
        django.setup()
        project = make_project()
        time_pages(project)
        add_regions(project)
        for format_name in ("coco", "csv"):
            time_export(format_name, home)


def milliseconds(action: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return (time.perf_counter() - start) * 1000

    return median(once() for _ in range(repeats))


def make_project() -> "Project":
    from annotation.advancing import catch_up
    from datasets import projects
    from datasets.models import Image
    from datasets.study.files import read_study
    from jobs.commands import migrate_if_needed

    migrate_if_needed()
    study = read_study("paper")
    project = projects.create_project(name="paper", study=study, owner=projects.operator())
    Image.objects.bulk_create(
        Image(project=project, sha256=str(n), source_name=f"{n}.jpg", width=2000, height=1500)
        for n in range(IMAGES)
    )
    seconds = milliseconds(lambda: catch_up(project), 1) / 1000
    print(f"Opening {project.questions.count():,} questions: {seconds:.0f} s")
    return project


def time_pages(project: "Project") -> None:
    from annotation import leasing, submitting
    from annotation.quality import consent
    from annotation.stages import STAGES
    from curation.dashboard import dashboard_context
    from datasets.projects import operator

    workers = [project.workers.create(name=str(number)) for number in range(8)]
    for worker in workers:
        consent.accept(worker, number=consent.current_version(project).number)

    def lease_and_submit() -> None:
        worker = random.choice(workers)
        page = leasing.lease_page(worker, STAGES["presence"])
        assert page
        votes = [{"present": random.random() < 0.4} for _ in page.page]
        submitting.submit_page(
            worker, page.pk, [submitting.Submitted(*v) for v in enumerate(votes)]
        )

    print(f"Leasing and submitting a page of 40: {milliseconds(lease_and_submit, 100):.0f} ms")
    dashboard = milliseconds(lambda: dashboard_context(project, operator()), 5)
    print(f"The dashboard's figures: {dashboard:.0f} ms")


def add_regions(project: "Project") -> None:
    from annotation.advancing import catch_up
    from datasets.models import Origin, Outline, Region

    image_ids, materials = (
        list(project.images.values_list("id", flat=True)),
        project.materials.all(),
    )
    for start in range(0, REGIONS, BATCH_SIZE):
        regions = Region.objects.bulk_create(
            Region(
                project=project,
                image_id=random.choice(image_ids),
                material=random.choice(materials),
                x0=10.5,
                y0=20.25,
                x1=60,
                y1=90,
                extreme_points=[[10.5, 50], [30, 20.25], [60, 40], [35, 90]],
                origin=Origin.IMPORT,
                outline_owed=False,
            )
            for _ in range(min(BATCH_SIZE, REGIONS - start))
        )
        polygon = [random.randrange(1500) / 2 for _ in range(2 * POLYGON_POINTS)]
        Outline.objects.bulk_create(
            Outline(region=region, segmentation=[polygon], area=1, origin=Origin.MODEL)
            for region in regions
        )
    catch_up(project)


def time_export(format_name: str, home: str) -> None:
    """In a process of its own, which reports its peak memory as Linux counts it."""
    code = (
        "from impasto.cli import main; main(); "
        "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    )
    arguments = ["export", "paper", "--format", format_name, "--no-images", "--json"]
    start = time.perf_counter()
    output = subprocess.run(
        [sys.executable, "-c", code, *arguments, "--out", f"{home}/out"],
        cwd=APPS_ROOT,
        check=True,
        capture_output=True,
    ).stdout
    seconds = time.perf_counter() - start
    counts, kilobytes = map(json.loads, output.splitlines())
    print(
        f"{format_name} export of {counts['regions']:,} outlined regions: "
        f"{seconds:.0f} s, {kilobytes / 1024:.0f} MB at the peak"
    )


if __name__ == "__main__":
    main()
