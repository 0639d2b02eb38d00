"""Runs three simulated studies under seeded faults. Exits with 1 if what is stored is then wrong.

    python -m benchmarks.faults [--deployed] [--faults 1000] [--seed 0] [--no-models]

Every Celery message is sent twice throughout. The faults are kill -9 of each process, a full
quota and, if deployed, a crash of PostgreSQL and a flush of Redis.
"""

import argparse
import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import servers, sites
from benchmarks.homes import start_django
from benchmarks.stand_ins.prolific import ProlificStandIn
from benchmarks.stand_ins.sides import SITE, ProlificSide


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployed", action="store_true")
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-models", action="store_true", help="no SAM, refits or index")
    parser.add_argument("--log", type=Path, help="keeps the site's log")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        database = stack.enter_context(servers.postgres()) if asked.deployed else None
        bucket = stack.enter_context(servers.bucket()) if asked.deployed else {}
        side = ProlificSide(stack.enter_context(ProlificStandIn()))
        public = side.environment() | {"IMPASTO_URL": SITE}
        start_django(Path(home), database.url if database else "", **bucket, **public)
        from benchmarks.faults.running import run_under_faults
        from benchmarks.faults.studies import make_studies

        images = max(20, asked.faults // 5)
        studies = make_studies(Path(home, "images"), images=images, with_models=not asked.no_models)
        environment = public | {"PYTHONPATH": str(Path(__file__).parent / "twice")}
        if asked.deployed:
            environment["REDIS_URL"] = stack.enter_context(servers.redis())
        set_up = sites.deployed if asked.deployed else sites.embedded
        site = stack.enter_context(set_up(environment, asked.log or Path(home, "log")))
        report = run_under_faults(
            site, database, studies, side, faults=asked.faults, seed=asked.seed
        )
    print(json.dumps(report, indent=2))
    sys.exit(bool(report["problems"]))


if __name__ == "__main__":
    main()
