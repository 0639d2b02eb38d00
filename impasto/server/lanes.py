"""Each kind of request has threads of its own, so that a slow kind holds up no other."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Lane:
    def __init__(self, name: str, *, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)

    def run(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)


# A thread of these may keep a database connection; docs/guides/deploy.md gives their sum.
WORKERS = Lane("workers", threads=4)
MEMBERS = Lane("members", threads=6)
# These wait for the model service or a marketplace.
CALLS_OUT = Lane("calls-out", threads=4)
# These never write, so they go on while the database is locked.
GLANCES = Lane("glances", threads=3)
PICTURE_CHECKS = Lane("picture-checks", threads=1)

# For the disk or the bucket.
FILES = Lane("files", threads=8)

_BY_PATH = [
    (re.compile(r"/work/join/|/api/work/pages/\d+/outline-preview"), CALLS_OUT),
    (re.compile(r"/static/|/healthz|.*\.(jpg|webp|avif)$"), GLANCES),
    (re.compile(r"(/api)?/work/"), WORKERS),
]


def lane_for(path: str) -> Lane:
    return next((lane for pattern, lane in _BY_PATH if pattern.match(path)), MEMBERS)
