"""Counts of how often something is asked for. Each process keeps its own."""

import hashlib
import time

from django.core.cache import caches

WINDOW_SECONDS = 60


class Allowance:
    """So many in each minute."""

    def __init__(self, most: float, *whose: str) -> None:
        about = f"{time.time() // WINDOW_SECONDS}:{whose}"
        self.most, self.key = most, hashlib.sha256(about.encode()).hexdigest()

    @property
    def is_spent(self) -> bool:
        return bool(caches["rates"].get(self.key, 0) >= self.most)

    def spend(self) -> None:
        if not caches["rates"].add(self.key, 1, 2 * WINDOW_SECONDS):
            caches["rates"].incr(self.key)
