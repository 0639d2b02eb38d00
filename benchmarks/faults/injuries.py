"""The faults. Each reaches only the processes of the site and servers that it is given."""

import resource
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil
from redis import Redis

from benchmarks.servers import Postgres
from benchmarks.sites import ROLES, Site

OUTAGE_SECONDS = 2


def injuries_of(site: Site, database: Postgres | None) -> dict[str, Callable[[], object]]:
    injuries: dict[str, Callable[[], object]] = {
        f"kill {role}": partial(site.kill, role) for role in ROLES
    }
    injuries["fill the quota"] = partial(_fill_quota, site)
    if database:
        injuries["crash PostgreSQL"] = partial(_crash, database)
        injuries["flush Redis"] = Redis.from_url(site.environment["REDIS_URL"]).flushall
    return injuries


def _crash(database: Postgres) -> None:
    database.crash()
    time.sleep(OUTAGE_SECONDS)
    database.start()


def _fill_quota(site: Site) -> None:
    """For a while no process of the site can write a byte to any file, as Linux enforces it."""
    for most_bytes, seconds in (0, OUTAGE_SECONDS), (resource.RLIM_INFINITY, 0):
        for process in site.processes():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (most_bytes, resource.RLIM_INFINITY))
        time.sleep(seconds)
