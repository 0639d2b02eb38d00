"""SQLite has one writer and no queue: whoever ends a transaction can begin the next at once.

So a writer waits for the lock from inside a turnstile, which nobody else can pass meanwhile. And
one that kept somebody waiting rests before its next turn, which leaves long work a third of the
time on a busy site and all of it on a quiet one.
"""

import fcntl
import threading
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

LONG_SECONDS = 0.05
REST_PER_SECOND, LONGEST_REST_SECONDS = 2, 1
LONGEST_KEPT_STATEMENT = 20_000

# By database. A thread that waits on one is woken at once, where SQLite would have it poll.
_writing = defaultdict[str, threading.Lock](threading.Lock)
_convert_query = base.SQLiteCursorWrapper.convert_query  # type: ignore[attr-defined]


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django rewrites each placeholder each time, and a page's statements have thousands."""
        if param_names is None and len(query) < LONGEST_KEPT_STATEMENT:
            return _with_question_marks(query)
        return str(_convert_query(self, query, param_names=param_names))


@lru_cache(256)
def _with_question_marks(query: str) -> str:
    return str(_convert_query(None, query))


class DatabaseWrapper(base.DatabaseWrapper):
    _turnstile: IO[bytes] | None = None
    _held: "threading.Lock | None" = None
    _began = _rested_at = 0.0

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def commit(self) -> None:
        super().commit()
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()
        self._end_turn()

    def close(self) -> None:
        super().close()
        self._end_turn()
        if self._turnstile:
            self._turnstile.close()
            self._turnstile = None

    def _start_transaction_under_autocommit(self) -> None:
        if (rest := self._rested_at - time.monotonic()) > 0:
            time.sleep(rest)
        name, seconds = str(self.settings_dict["NAME"]), self.settings_dict["OPTIONS"]["timeout"]
        if not self._turnstile:
            path = Path(f"{name}-turn")
            self._turnstile = path.open("ab")
        deadline = time.monotonic() + seconds
        # Whoever is inside leaves by their deadline.
        fcntl.flock(self._turnstile, fcntl.LOCK_EX)
        try:
            if not _writing[name].acquire(timeout=max(0, deadline - time.monotonic())):
                raise OperationalError("database is locked")
            self._held, self._began = _writing[name], deadline
            self._begin_by(deadline)
        except BaseException:
            self._end_turn()
            raise
        finally:
            fcntl.flock(self._turnstile, fcntl.LOCK_UN)
        self._began = time.monotonic()

    def _begin_by(self, deadline: float) -> None:
        """SQLite's own wait looks ever less often, which leaves the lock idle for up to 0.1 s."""
        self.ensure_connection()
        [(usual,)] = self.connection.execute("PRAGMA busy_timeout")
        self.connection.execute("PRAGMA busy_timeout = 3")
        try:
            while True:
                try:
                    super()._start_transaction_under_autocommit()  # type: ignore[misc]
                    return
                except OperationalError as error:
                    if "locked" not in str(error) or time.monotonic() > deadline:
                        raise
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {usual}")

    def _end_turn(self) -> None:
        if not self._held:
            return
        seconds = time.monotonic() - self._began
        if seconds > LONG_SECONDS and self._is_awaited():
            self._rested_at = time.monotonic() + min(
                REST_PER_SECOND * seconds, LONGEST_REST_SECONDS
            )
        self._held.release()
        self._held = None

    def _is_awaited(self) -> bool:
        assert self._turnstile
        try:
            fcntl.flock(self._turnstile, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(self._turnstile, fcntl.LOCK_UN)
        return False
