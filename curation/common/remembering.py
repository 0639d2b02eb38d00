"""Figures about a whole large project, which pages show a little late so as to show them at once.

Each server process keeps its own. Downloads, the API and decisions never use them.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

from django.core.cache import cache
from django.core.exceptions import EmptyResultSet
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import Model, QuerySet

from datasets.models import Project
from datasets.subsets import EVERYTHING, Sight, Subset

logger = logging.getLogger(__name__)
Value = TypeVar("Value")
Row = TypeVar("Row", bound=Model)

# A figure is worked out again, in the background, once it is this old.
FRESH_SECONDS = 10
# Or later if it is slow, so that a page left open takes only this share of the time.
BUSY_SHARE = 0.05
# An older one is not shown.
KEPT_SECONDS = 600
PATIENCE_SECONDS = 0.45
SHORTLIST = 500


class Memory(NamedTuple):
    value: Any
    fresh_until: float


class StillWorking(Exception):
    """The work goes on, and whoever asks next waits for its end."""


# A figure that somebody waits for never queues behind one that is only being refreshed.
_beginner, _refresher = ThreadPoolExecutor(3, "working-out"), ThreadPoolExecutor(1, "remembering")
_under_way: dict[str, Future[Memory]] = {}
_lock = threading.Lock()
_deadline = ContextVar[float | None]("deadline", default=None)


@contextmanager
def impatiently() -> Iterator[None]:
    """In it, a figure that is new and slow raises StillWorking."""
    token = _deadline.set(time.monotonic() + PATIENCE_SECONDS)
    try:
        yield
    finally:
        _deadline.reset(token)


def remembered(project: Project, about: object, work_out: Callable[[], Value]) -> Value:
    """`about` names the figure, with all that it depends on beside the project's rows."""
    if not project.is_large:
        return work_out()
    key = _key(project, about)
    memory = cache.get(key) or _first_memory(key, work_out)
    if time.monotonic() > memory.fresh_until:
        _begin(_refresher, key, work_out)
    return cast(Value, memory.value)


def remembered_once_ready(
    project: Project, about: object, work_out: Callable[[], Value]
) -> Value | None:
    """None until then, for a page that keeps itself fresh and has more pressing things to say."""
    key = _key(project, about)
    if project.is_large and not connection.in_atomic_block and key not in cache:
        _begin(_beginner, key, work_out)
        return None
    return remembered(project, about, work_out)


def remembered_of(subset: Subset, about: object, work_out: Callable[[], Value]) -> Value:
    """Only for those who may see just as much."""
    return remembered(subset.project, (about, subset.sight.key), work_out)


def counted(project: Project, rows: QuerySet[Any], sight: Sight = EVERYTHING) -> int:
    return remembered(project, ("count", _sql_of(rows), sight.key), rows.all().count)


def paginator(
    project: Project, rows: QuerySet[Row], per_page: int, sight: Sight = EVERYTHING
) -> Paginator[Row]:
    pages = Paginator(rows, per_page)
    pages.count = counted(project, rows, sight)
    return pages


def shortlisted(
    project: Project, rows: QuerySet[Row], *, first_of: QuerySet[Row] | None = None, least: int = 1
) -> QuerySet[Row]:
    """Those of the first few hundred that still belong, for an order that is slow to work out."""
    if not project.is_large:
        return rows
    first = (rows if first_of is None else first_of).values_list("pk", flat=True)[:SHORTLIST]
    ids = remembered(project, ("first", _sql_of(first)), lambda: list(first.all()))
    still = rows.filter(pk__in=ids)
    return still if len(ids) < SHORTLIST or still.order_by()[least - 1 :].exists() else rows


def _key(project: Project, about: object) -> str:
    named = repr((project.pk, project.created_at, project.study_revision, about))
    return hashlib.sha256(named.encode()).hexdigest()


def _sql_of(rows: QuerySet[Any, Any]) -> object:
    try:
        return rows.query.sql_with_params()
    except EmptyResultSet:
        return None


def _first_memory(key: str, work_out: Callable[[], object]) -> Memory:
    # Another thread would not see what this transaction has written.
    if (deadline := _deadline.get()) is None or connection.in_atomic_block:
        return _memorise(key, work_out)
    is_asked_again, work = key in _under_way, _begin(_beginner, key, work_out)
    if is_asked_again:
        _deadline.set(None)
    elif wait([work], max(0, deadline - time.monotonic())).not_done:
        raise StillWorking
    return work.result()


def _begin(threads: ThreadPoolExecutor, key: str, work_out: Callable[[], object]) -> Future[Memory]:
    with _lock:
        if key not in _under_way:
            _under_way[key] = threads.submit(_memorise_aside, key, work_out)
        return _under_way[key]


def _memorise_aside(key: str, work_out: Callable[[], object]) -> Memory:
    try:
        return _memorise(key, work_out)
    except Exception:
        logger.exception("A figure could not be worked out")
        raise
    finally:
        connection.close()
        with _lock:
            del _under_way[key]


def _memorise(key: str, work_out: Callable[[], object]) -> Memory:
    began = time.monotonic()
    value, now = work_out(), time.monotonic()
    memory = Memory(value, now + max(FRESH_SECONDS, (now - began) / BUSY_SHARE))
    cache.set(key, memory, KEPT_SECONDS)
    return memory
