"""Takes turns at one host."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jobs.errors import Refusal

CONNECTIONS = 4
# Chicago allows 60 requests a minute, and the Met 80 a second.
SECONDS_BETWEEN_REQUESTS = {
    "api.artic.edu": 1.0,
    "www.artic.edu": 1.0,
    "collectionapi.metmuseum.org": 0.1,
}
MAX_WAIT_SECONDS = 300
MAX_FAILURES_IN_A_ROW = 8
GO_ON_LATER = "Import it again later to go on."


class Host:
    def __init__(self, name: str, stopping: threading.Event) -> None:
        self.name, self.stopping = name, stopping
        self.connections, self.lock = threading.Semaphore(CONNECTIONS), threading.Lock()
        self.next_turn, self.failures = 0.0, 0
        # Once this is set, the rest of its files are refused without asking.
        self.given_up = ""

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self.connections:
            while wait := self._seconds_to_wait():
                self.stopping.wait(wait)
            yield

    def pause(self, seconds: float) -> None:
        """For every download from it, not just the one that was told to."""
        with self.lock:
            if seconds > MAX_WAIT_SECONDS:
                self.given_up = (
                    f"{self.name} asks us to wait {seconds / 60:.0f} minutes. {GO_ON_LATER}"
                )
            else:
                self.next_turn = max(self.next_turn, time.monotonic() + seconds)

    def note(self, *, has_failed: bool) -> None:
        """Of a whole download, with all its tries."""
        with self.lock:
            self.failures = self.failures + 1 if has_failed else 0
            if self.failures >= MAX_FAILURES_IN_A_ROW:
                self.given_up = f"{self.name} has stopped answering. {GO_ON_LATER}"

    def _seconds_to_wait(self) -> float:
        """If there are none, the turn is taken."""
        with self.lock:
            if self.given_up or self.stopping.is_set():
                raise Refusal(self.given_up or "The import was stopped.")
            if (wait := self.next_turn - time.monotonic()) > 0:
                return min(wait, 1)
            self.next_turn = time.monotonic() + SECONDS_BETWEEN_REQUESTS.get(self.name, 0)
            return 0
