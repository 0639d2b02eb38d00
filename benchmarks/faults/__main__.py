"""Runs a simulated study under seeded faults. Exits with 1 if what is stored is then wrong.

    python -m benchmarks.faults [--deployed] [--faults 100] [--seed 0] [--outlines]

Every Celery message is sent twice throughout. The faults are kill -9 of each process, a full
quota and, if deployed, a crash of PostgreSQL and a flush of Redis.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks import servers, sites
from benchmarks.faults.injuries import injuries_of
from benchmarks.homes import start_django

WORKERS = 8
PAUSE_SECONDS = (0.5, 3.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployed", action="store_true")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--outlines", action="store_true", help="shown to workers, by SAM")
    parser.add_argument("--log", type=Path, help="keeps the site's log")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        database = stack.enter_context(servers.postgres()) if asked.deployed else None
        bucket = stack.enter_context(servers.bucket()) if asked.deployed else {}
        start_django(Path(home), database.url if database else "", **bucket)
        from benchmarks.faults import checks, study

        project = study.make_project(
            Path(home) / "images", images=max(10, asked.faults), shows_outlines=asked.outlines
        )
        environment = {"PYTHONPATH": str(Path(__file__).parent / "twice")}
        log = asked.log or Path(home) / "log"
        if asked.deployed:
            environment["REDIS_URL"] = stack.enter_context(servers.redis())
        site = stack.enter_context(
            (sites.deployed if asked.deployed else sites.embedded)(environment, log)
        )

        chance, injuries, done = (
            random.Random(asked.seed),
            injuries_of(site, database),
            Counter[str](),
        )
        # Every kind comes before any comes again.
        order = [
            name
            for _ in range(asked.faults)
            for name in chance.sample(sorted(injuries), len(injuries))
        ]
        with study.crowd_at_work(project, site.port, WORKERS, asked.seed) as crowd:
            for name in order[: asked.faults]:
                crowd.wait_for_progress(site.revive)
                if chance.random() < 0.2:
                    study.order_export(project)
                time.sleep(chance.uniform(*PAUSE_SECONDS))
                injuries[name]()
                done[name] += 1
            crowd.wait_for_progress(site.revive)
        problems = checks.problems(project, crowd.acknowledged, site.revive)
        report = {
            "faults": done,
            **checks.totals(project),
            "retries": crowd.retries,
            "outlines seen": crowd.outlines_seen,
            "problems": problems + crowd.surprises,
        }
    print(json.dumps(report, indent=2))
    sys.exit(bool(report["problems"]))


if __name__ == "__main__":
    main()
