"""Keeps timers going when the machine's clock is set back, which leaves them in the future."""

import time
from datetime import timedelta
from typing import Any

from celery import beat
from django.db.models import QuerySet
from django.utils import timezone

# Machines' clocks differ a little, and that is no reason to touch anything.
TOLERANCE = timedelta(seconds=30)
AT_ONCE = timedelta(0)


def pull_back(
    rows: QuerySet[Any], field: str, *, ahead: timedelta = AT_ONCE, to: timedelta | None = None
) -> None:
    """For a time that is never set more than `ahead` from now.

    One beyond that is set afresh: as far ahead as it may be, or else `to` from now.
    """
    now = timezone.now()
    beyond = rows.filter(**{f"{field}__gt": now + ahead + TOLERANCE})
    # An update waits for SQLite's one writer, even if it would change nothing.
    if beyond.exists():
        beyond.update(**{field: now + (ahead if to is None else to)})


class Scheduler(beat.Scheduler):
    """Sends each task every so many seconds of the monotonic clock. Celery's goes by the date."""

    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)
        self.due = {name: self._next_time(name) for name in self.schedule}

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Returns how long to sleep."""
        for name, entry in self.schedule.items():
            if self.due[name] <= time.monotonic():
                self.due[name] = self._next_time(name)
                self.apply_entry(entry, producer=self.producer)
        return max(0, min(self.due.values()) - time.monotonic())

    def _next_time(self, name: str) -> float:
        return time.monotonic() + float(self.app.conf.beat_schedule[name]["schedule"])
