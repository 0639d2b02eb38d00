"""Many workers at once, who take a person's time over each page, on a study of the paper's size.

    python -m benchmarks.crowd PICTURES [--deployed] [--workers 600] [--seconds 60] [--think 20]

Each does what a browser does: it leases the next page ahead, fetches the pictures that it lacks,
submits, and asks for its progress. One in ten is on a slow line. PICTURES is a folder of JPEGs.
"""

import argparse
import asyncio
import random
import resource
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import uvloop
from django.conf import settings

from benchmarks import servers, sites
from benchmarks.browsers import Browser, Log
from benchmarks.clients import submission
from benchmarks.homes import start_django
from benchmarks.markdown import print_table
from benchmarks.pictures import lend_pictures

HEADER = ("Workers", "What", "Requests", "Median, s", "95th percentile", "Longest", "Errors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--deployed", action="store_true")
    parser.add_argument("--workers", type=int, nargs="+", default=[600])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--think", type=float, default=20, help="mean seconds for a page of 40")
    asked = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        start_django(
            Path(home), stack.enter_context(servers.postgres()).url if asked.deployed else ""
        )
        from annotation.pipeline import catch_up
        from benchmarks.projects import new_project, new_tokens

        catch_up(project := new_project("crowd", images=19_325))
        lend_pictures(project, asked.pictures)
        site = stack.enter_context(_site(stack, Path(home), is_deployed=asked.deployed))
        rows = []
        for count in asked.workers:
            log = uvloop.run(
                work(site.port, new_tokens(project, count), asked.think, asked.seconds)
            )
            for what, waits in {"Calls": log.call_waits, "Pictures": log.picture_waits}.items():
                figures = (f"{wait:.2f}" for wait in np.percentile(waits, [50, 95, 100]))
                rows.append([count, what, len(waits), *figures, str(dict(log.errors) or 0)])
    print_table(HEADER, rows)


def _site(stack: ExitStack, home: Path, *, is_deployed: bool) -> AbstractContextManager[sites.Site]:
    if not is_deployed:
        return sites.embedded({}, home / "log")
    shared = {
        "REDIS_URL": stack.enter_context(servers.redis()),
        "IMPASTO_SECRET_KEY": settings.SECRET_KEY,
    }
    return sites.deployed(shared, home / "log", web_processes=2, files=home / "files")


async def work(port: int, tokens: list[str], think_seconds: float, seconds: float) -> Log:
    log, until = Log(), time.monotonic() + seconds

    async def one_worker(number: int, token: str) -> None:
        browser, chance = Browser(port, token, log, is_slow=number % 10 == 9), random.Random(number)

        async def lease(**after: int) -> dict[str, Any] | None:
            if page := await browser.call("pages", {"stage": "presence", **after}):
                await browser.fetch_pictures(page)
            return page  # type: ignore[no-any-return]

        await asyncio.sleep(chance.uniform(0, think_seconds))
        page = await lease()
        while page and time.monotonic() < until:
            thinking = asyncio.sleep(think_seconds * chance.uniform(0.5, 1.5))
            following, _ = await asyncio.gather(lease(after=page["id"]), thinking)
            votes = [{"present": chance.random() < 0.38} for _ in page["items"]]
            await browser.call(f"pages/{page['id']}/submit", submission(votes))
            await browser.call("stages")
            page = following
        browser.close()

    await asyncio.gather(*(one_worker(*each) for each in enumerate(tokens)))
    return log


if __name__ == "__main__":
    main()
