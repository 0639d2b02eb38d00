"""Many workers at once, who take a person's time over each page, on a study of the paper's size.

    python -m benchmarks.crowd [--deployed] [--workers 200] [--seconds 120] [--think 20]

Each does what a browser does, except fetch images: it leases the next page ahead, submits, and asks
for its progress.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from benchmarks import servers, sites
from benchmarks.clients import Caller, submission
from benchmarks.homes import start_django
from benchmarks.markdown import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployed", action="store_true")
    parser.add_argument("--workers", type=int, nargs="+", default=[200])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--think", type=float, default=20, help="mean seconds for a page of 40")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        start_django(
            Path(home), stack.enter_context(servers.postgres()).url if asked.deployed else ""
        )
        from annotation.pipeline import catch_up
        from benchmarks.projects import new_project, new_tokens

        catch_up(project := new_project("crowd", images=19_325))
        if asked.deployed:
            shared = {
                "REDIS_URL": stack.enter_context(servers.redis()),
                "IMPASTO_SECRET_KEY": settings.SECRET_KEY,
            }
            site = stack.enter_context(sites.deployed(shared, Path(home) / "log", web_processes=2))
        else:
            site = stack.enter_context(sites.embedded({}, Path(home) / "log"))
        rows = []
        for count in asked.workers:
            crowd = Crowd(site.port, asked.think, until=time.monotonic() + asked.seconds)
            with ThreadPoolExecutor(count) as threads:
                list(threads.map(crowd.work, new_tokens(project, count)))
            waits = (f"{1000 * wait:.0f}" for wait in np.percentile(crowd.waits, [50, 95, 100]))
            rows.append(
                [
                    count,
                    len(crowd.waits),
                    f"{crowd.errors.total()} {dict(crowd.errors) or ''}",
                    *waits,
                ]
            )
    print_table(["Workers", "Requests", "Errors", "Median, ms", "95th percentile", "Longest"], rows)


class Crowd:
    def __init__(self, port: int, think_seconds: float, until: float) -> None:
        self.port, self.think_seconds, self.until = port, think_seconds, until
        self.waits: list[float] = []
        self.errors = Counter[str]()

    def work(self, token: str) -> None:
        caller, chance = Caller(self.port, token), random.Random(token)
        time.sleep(chance.uniform(0, self.think_seconds))
        while time.monotonic() < self.until:
            page = self.call(caller, "pages", {"stage": "presence"})
            if page:
                self.call(caller, "pages", {"stage": "presence", "after": page["id"]})
            time.sleep(self.think_seconds * chance.uniform(0.5, 1.5))
            if page:
                votes = [{"present": chance.random() < 0.38} for _ in page["items"]]
                self.call(caller, f"pages/{page['id']}/submit", submission(votes))
                self.call(caller, "stages")

    def call(self, caller: Caller, path: str, body: object = None) -> Any:
        began, reply = time.perf_counter(), None
        try:
            status, reply = caller.call(path, body)
            if status != 200:
                self.errors[str(status)], reply = self.errors[str(status)] + 1, None
        except (OSError, HTTPException) as error:
            self.errors[type(error).__name__] += 1
        self.waits.append(time.perf_counter() - began)
        return reply


if __name__ == "__main__":
    main()
