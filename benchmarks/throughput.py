"""Leasing and submitting over HTTP, and a large export, on PostgreSQL with one server process.

    python -m benchmarks.throughput [--peer FIGURES.json]

FIGURES.json holds Label Studio's figures for the same work, measured just before on this machine:
loop_concurrent.cycles_per_s and .sql_statements_per_cycle, export.COCO.wall_s and
.server_peak_rss_mb.
"""

import argparse
import json
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction

from benchmarks import servers, sites
from benchmarks.clients import Caller, submission
from benchmarks.exports import time_export
from benchmarks.homes import start_django
from benchmarks.markdown import print_table

if TYPE_CHECKING:
    from datasets.models import Project

IMAGES, BOXES, WORKERS = 19_325, 227_810, 8
GOLD_IMAGES = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--cycles", type=int, default=200, help="for each worker")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        servers.postgres() as database,
        servers.redis() as redis,
    ):
        start_django(Path(home), database.url)
        from annotation.pipeline import catch_up
        from benchmarks import projects, synthetic

        project = projects.new_project("presence", images=IMAGES)
        catch_up(project)
        boxes = projects.new_project("boxes", images=BOXES // 5)
        boxes.images.update(questions_owed=False)
        with transaction.atomic():
            synthetic.add_boxes(boxes, BOXES)
        database.sql("VACUUM ANALYZE")
        export = time_export("boxes", "coco")

        shared = {"REDIS_URL": redis, "IMPASTO_SECRET_KEY": settings.SECRET_KEY}
        with sites.deployed(shared, Path(home) / "log") as site:
            rows = {}
            for title, size, cycles in (
                ("One question", 1, asked.cycles),
                ("A page of 40", 40, asked.cycles // 4),
            ):
                projects.set_page_size(project, size)
                rows[title] = size, measure(site, database, project, cycles)
            add_gold(project)
            projects.set_page_size(project, 1)
            rows["One question, 15% of them gold"] = (
                1,
                measure(site, database, project, asked.cycles),
            )

    table = [
        [title, f"{rate:.1f}", f"{rate * size:,.0f}", *(f"{n:.1f}" for n in sql)]
        for title, (size, (rate, *sql)) in rows.items()
    ]
    exports = [["Impasto", f"{export.seconds:.1f}", f"{export.megabytes:.0f}"]]
    if asked.peer:
        peer = json.loads(asked.peer.read_text())
        loop, coco = peer["loop_concurrent"], peer["export"]["COCO"]
        table.append(
            ["Label Studio", *[loop["cycles_per_s"]] * 2, "", loop["sql_statements_per_cycle"]]
        )
        exports.append(["Label Studio", coco["wall_s"], coco["server_peak_rss_mb"]])
    print_table(
        [
            "Lease, submit and settle",
            "Cycles a second",
            "Votes a second",
            "Statements sent",
            "With key checks",
        ],
        table,
    )
    print_table([f"COCO export of {export.regions:,} boxes", "Seconds", "MB"], exports)


def measure(
    site: sites.Site, database: servers.Postgres, project: "Project", cycles: int
) -> list[float]:
    """Cycles a second, and statements for each, up to when the last label is written."""
    from annotation.pipeline import projects_behind
    from benchmarks.projects import new_tokens

    def work(caller: Caller, count: int) -> None:
        for _ in range(count):
            # A worker who outpaces the checks of their work is told to wait.
            while (reply := caller.call("pages", {"stage": "presence"}))[0] == 204:
                time.sleep(0.01)
            page = reply[1]
            votes = [{"present": random.random() < 0.38} for _ in page["items"]]
            status, _ = caller.call(f"pages/{page['id']}/submit", submission(votes))
            assert status == 200, status

    callers = [Caller(site.port, token) for token in new_tokens(project, WORKERS)]
    with ThreadPoolExecutor(WORKERS) as threads:
        list(threads.map(work, callers, [5] * WORKERS))
        database.take_statement_counts()
        began = time.perf_counter()
        list(threads.map(work, callers, [cycles] * WORKERS))
        servers.wait_for("the labels", lambda: not projects_behind().exists())
        seconds = time.perf_counter() - began
    done = WORKERS * cycles
    return [done / seconds, *(count / done for count in database.take_statement_counts())]


def add_gold(project: "Project") -> None:
    """The simulated workers vote by chance, so the rules are set to let them go on."""
    from annotation.pipeline import catch_up
    from annotation.quality import gold
    from annotation.stages import STAGES
    from datasets.labels import review
    from datasets.projects import lifecycle

    project.rules_document["presence"]["min_accuracy"] = 0.01
    project.rules_document["quality"]["stop_careless"] = False
    project.save()
    curator, materials = lifecycle.operator(), list(project.materials.all())
    for number, image in enumerate(project.images.order_by("-id")[:GOLD_IMAGES]):
        material = materials[number % len(materials)]
        review.decide_presence(image, material, present=bool(number % 2), curator=curator)
        gold.from_label(STAGES["presence"], image.presences.get(material=material), curator=curator)
    catch_up(project)


if __name__ == "__main__":
    main()
