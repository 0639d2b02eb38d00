"""Takes turns at one host."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from common.errors import Refusal

logger = logging.getLogger(__name__)

CONNECTIONS = 4
# Chicago allows 60 requests a minute. The Met blocks after some 30 quick ones.
SECONDS_BETWEEN_REQUESTS = {
    "api.artic.edu": 1.0,
    "www.artic.edu": 1.0,
    "collectionapi.metmuseum.org": 1.0,
}
# The least and the most between requests, once a host has blocked us.
SLOWED_SECONDS = (0.5, 4.0)
MAX_WAIT_SECONDS = 300
MAX_FAILURES_IN_A_ROW = 8
GO_ON_LATER = "Import it again later to go on."


class Host:
    def __init__(self, name: str, stopping: threading.Event) -> None:
        self.name, self.stopping = name, stopping
        self.connections, self.lock = threading.Semaphore(CONNECTIONS), threading.Lock()
        self.next_turn, self.failures = 0.0, 0
        self.seconds_between, self.blocked_until = SECONDS_BETWEEN_REQUESTS.get(name, 0), 0.0
        # The last address that it gave us.
        self.proven = ""
        self.has_given_an_image, self.images_denied = False, 0
        # Once this is set, the rest of its files are refused without asking.
        self.given_up = ""

    @contextmanager
    def turn(self) -> Iterator[float]:
        """Gives the time at which the turn came."""
        with self.connections:
            while wait := self._seconds_to_wait():
                self.stopping.wait(wait)
            yield time.monotonic()

    def pause(self, seconds: float) -> None:
        """For every download from it, not just the one that was told to."""
        with self.lock:
            if seconds > MAX_WAIT_SECONDS:
                self.given_up = (
                    f"{self.name} asks us to wait {seconds / 60:.0f} minutes. {GO_ON_LATER}"
                )
            else:
                self.next_turn = max(self.next_turn, time.monotonic() + seconds)

    def back_off(self, seconds: float, asked_at: float) -> None:
        """Waits out a block, and halves the pace. Downloads that meet it share one wait."""
        with self.lock:
            if asked_at < self.blocked_until:
                return
            self.next_turn = self.blocked_until = time.monotonic() + seconds
            least, most = SLOWED_SECONDS
            self.seconds_between = min(max(2 * self.seconds_between, least), most)
        logger.warning("%s wants a pause. Going on in %.0f s, more slowly.", self.name, seconds)

    def note_denial(self, cause: str) -> None:
        """A host that has given any image denies only some, so the others are still tried."""
        with self.lock:
            self.images_denied += 1
            if self.images_denied >= MAX_FAILURES_IN_A_ROW and not self.has_given_an_image:
                self.given_up = self.given_up or (
                    f"{self.name} {cause} for each of the first {MAX_FAILURES_IN_A_ROW} images, so "
                    "no more were tried. It may refuse programs: ask it for the files, and import "
                    "them as a folder."
                )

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
            self.next_turn = time.monotonic() + self.seconds_between
            return 0
