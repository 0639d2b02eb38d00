"""Does something once a resource has lain unused for a while."""

import threading
from collections.abc import Callable


class IdleTimer:
    def __init__(self) -> None:
        self._timer: threading.Timer | None = None

    def restart(self, seconds: float, action: Callable[[], object]) -> None:
        """In place of whatever was due. One thread at a time may call it."""
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, action)
        self._timer.daemon = True
        self._timer.start()
