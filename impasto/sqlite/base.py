"""SQLite has one writer and no queue: whoever ends a transaction can begin the next at once.

So a writer waits for the lock from inside a turnstile, which nobody else can pass meanwhile. And
one that kept somebody waiting rests before its next turn, which leaves long work a third of the
time on a busy site and all of it on a quiet one.
"""

import fcntl
import time
from pathlib import Path
from typing import IO

from django.db.backends.sqlite3 import base

LONG_SECONDS = 0.05
REST_PER_SECOND, LONGEST_REST_SECONDS = 2, 1


class DatabaseWrapper(base.DatabaseWrapper):
    _turnstile: IO[bytes] | None = None
    _began = _rested_at = 0.0

    def _start_transaction_under_autocommit(self) -> None:
        if (rest := self._rested_at - time.monotonic()) > 0:
            time.sleep(rest)
        if not self._turnstile:
            path = Path(f"{self.settings_dict['NAME']}-turn")
            self._turnstile = path.open("ab")
        # Each wait inside it ends at the database's timeout.
        fcntl.flock(self._turnstile, fcntl.LOCK_EX)
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        finally:
            fcntl.flock(self._turnstile, fcntl.LOCK_UN)
        self._began = time.monotonic()

    def commit(self) -> None:
        self._end_turn()
        super().commit()

    def rollback(self) -> None:
        self._end_turn()
        super().rollback()

    def close(self) -> None:
        super().close()
        if self._turnstile:
            self._turnstile.close()
            self._turnstile = None

    def _end_turn(self) -> None:
        held = time.monotonic() - self._began
        if self._turnstile and held > LONG_SECONDS:
            try:
                fcntl.flock(self._turnstile, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.flock(self._turnstile, fcntl.LOCK_UN)
            except BlockingIOError:
                rest = min(REST_PER_SECOND * held, LONGEST_REST_SECONDS)
                self._rested_at = time.monotonic() + rest
