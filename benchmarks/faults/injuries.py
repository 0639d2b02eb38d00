"""The faults. Each reaches only the processes of the site and servers that it is given."""

import random
import resource
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import count

import psutil
from redis import Redis

from benchmarks.servers import Postgres
from benchmarks.sites import ROLES, Site

OUTAGE_SECONDS = 1
# They take many seconds to load a model, and must get some work done between blows.
RARER = ("kill models", "kill infer", "kill train")
RARER_SHARE = 0.12


def in_rounds(names: Collection[str], chance: random.Random) -> Iterator[str]:
    """Without end. The first round has every kind."""
    for number in count():
        for name in chance.sample(sorted(names), len(names)):
            if not number or name not in RARER or chance.random() < RARER_SHARE:
                yield name


def injuries_of(site: Site, database: Postgres | None) -> dict[str, Callable[[], bool]]:
    """Each returns whether there was anything to strike."""
    injuries: dict[str, Callable[[], bool]] = {
        f"kill {role}": partial(site.kill, role) for role in ROLES
    }
    injuries["fill the quota"] = partial(_fill_quota, site)
    if database:
        injuries["crash PostgreSQL"] = partial(_crash, database)
        injuries["flush Redis"] = partial(_flush, site.environment["REDIS_URL"])
    return injuries


def _flush(url: str) -> bool:
    return bool(Redis.from_url(url).flushall())


def _crash(database: Postgres) -> bool:
    database.crash()
    time.sleep(OUTAGE_SECONDS)
    database.start()
    return True


def _fill_quota(site: Site) -> bool:
    """For a while no process of the site can write a byte to any file, as Linux enforces it."""
    for most_bytes, seconds in (0, OUTAGE_SECONDS), (resource.RLIM_INFINITY, 0):
        for process in site.processes():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (most_bytes, resource.RLIM_INFINITY))
        time.sleep(seconds)
    return True
