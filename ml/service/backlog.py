"""The views that wait to be encoded: first those that people wait for, who take turns."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ml.data.pictures import RepairablePicture
from ml.vision.base import Window

MOST_AHEAD = 100

View = tuple[RepairablePicture, Window]


class Backlog:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        # One for each person, so that asking for many gains nobody a turn.
        self._awaited: dict[str, View] = {}
        # With how many images its worker has to do before they reach it.
        self._ahead: dict[View, int] = {}
        self._in_hand: View | None = None

    def __contains__(self, view: View) -> bool:
        with self._changed:
            return view == self._in_hand or view in self._ahead or view in self._awaited.values()

    def add_awaited(self, view: View, asker: str) -> None:
        with self._changed:
            if view != self._in_hand:
                self._awaited[asker] = view
                self._changed.notify_all()

    def add_ahead(self, view: View, rank: int) -> None:
        """When it is full the oldest goes: its worker has most likely passed it."""
        with self._changed:
            if view != self._in_hand:
                self._ahead[view] = min(rank, self._ahead.get(view, rank))
            if len(self._ahead) > MOST_AHEAD:
                del self._ahead[next(iter(self._ahead))]
            self._changed.notify_all()

    def wait_until_gone(self, view: View, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: view not in self, seconds)

    @contextmanager
    def next(self, seconds: float) -> Iterator[View | None]:
        """The most urgent, which stays in the backlog while in hand. None if none came in time."""
        with self._changed:
            if self._changed.wait_for(lambda: self._awaited or self._ahead, seconds):
                awaited = list(self._awaited.values())
                view = awaited[0] if awaited else min(self._ahead, key=self._ahead.__getitem__)
                self._awaited = {who: its for who, its in self._awaited.items() if its != view}
                self._ahead.pop(view, None)
                self._in_hand = view
        try:
            yield self._in_hand
        finally:
            with self._changed:
                self._in_hand = None
                self._changed.notify_all()
