"""A project's search vectors in this process's memory, which follow the database."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any
from weakref import WeakMethod

import numpy as np
from numpy.typing import NDArray

from common.idle_timer import IdleTimer
from datasets.images import embeddings
from datasets.images.embeddings import Subject
from datasets.images.parts import PARTS
from datasets.models import Image, Project

WIDTH = 768
KEPT_MATRICES = 4
# After so long unused, a matrix gives its memory back.
IDLE_SECONDS = 30 * 60
_ROWS_READ_AT_A_TIME = 2000
# So that a block, once turned into floats, is still in the processor's cache when it is used.
_VECTORS_IN_A_BLOCK = 256
_THREADS = 2
_SAMPLE = 2000

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Matrix:
    """It may still hold what has been removed or moved. The database says which ids count."""

    ids: NDArray[np.int64]
    # Rows x parts x width. A region has one part.
    levels: NDArray[np.int8]
    # Rows x parts: what brings each vector to a length of one.
    scales: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: Any) -> NDArray[np.intp]:
        """Of those that it has, in its own order."""
        return np.flatnonzero(np.isin(self.ids, np.fromiter(ids, np.int64)))

    def vectors(self, rows: Any) -> Floats:
        """Rows x parts x width."""
        return np.asarray(self.levels[rows] * self.scales[rows][..., None], np.float32)

    def sample(self) -> Floats:
        """Of whole images or regions, evenly spread."""
        return self.vectors(np.s_[:: len(self) // _SAMPLE + 1, 0])

    def times(self, columns: Floats) -> Floats:
        """Each vector's products with width x N columns, as rows x parts x N."""
        flat = self.levels.reshape(-1, WIDTH)
        products = np.empty((len(flat), columns.shape[1]), np.float32)

        def work(thread: int) -> None:
            size = _VECTORS_IN_A_BLOCK
            for start in range(thread * size, len(flat), _THREADS * size):
                block = slice(start, start + size)
                np.matmul(flat[block].astype(np.float32), columns, out=products[block])

        with ThreadPoolExecutor(_THREADS) as threads:
            list(threads.map(work, range(_THREADS)))
        return products.reshape(*self.scales.shape, columns.shape[1]) * self.scales[..., None]


class _Follower:
    """Rows are stored under the project's lock, so one with a lower id never turns up later."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._lock = subject, threading.Lock()
        self._idle_timer = IdleTimer()
        self._forget()

    def current(self, project: Project) -> Matrix:
        with self._lock:
            self._put_off_forgetting()
            new = embeddings.search_rows(project, self._subject, after=self._last_row_id)
            if coming := new.count():
                rows = new.iterator(_ROWS_READ_AT_A_TIME)
                while batch := list(islice(rows, _ROWS_READ_AT_A_TIME)):
                    self._make_room(self._count + max(coming, len(batch)))
                    self._add(batch)
                    coming -= len(batch)
            used = slice(self._count)
            return Matrix(self._room.ids[used], self._room.levels[used], self._room.scales[used])

    def _forget(self) -> None:
        with self._lock:
            self._last_row_id = self._count = 0
            self._room = self._empty(0)

    def _put_off_forgetting(self) -> None:
        # Weakly, or the timer would keep a follower that the cache has dropped.
        forget = WeakMethod(self._forget)
        self._idle_timer.restart(IDLE_SECONDS, lambda: (alive := forget()) and alive())

    def _add(self, batch: list[tuple[int, int, bytes]]) -> None:
        row_ids, subject_ids, blobs = zip(*batch, strict=True)
        room, ids = self._room, np.array(subject_ids)
        # One that was embedded again keeps its place.
        known = np.flatnonzero(room.ids[: self._count] >= ids.min())
        known = known[np.isin(room.ids[known], ids)]
        places = dict(zip(room.ids[known].tolist(), known.tolist(), strict=True))
        for pk in subject_ids:
            if pk not in places:
                places[pk], self._count = self._count, self._count + 1
        rows = [places[pk] for pk in subject_ids]
        levels = np.frombuffer(b"".join(blobs), np.int8).reshape(len(batch), -1, WIDTH)
        room.ids[rows], room.levels[rows] = ids, levels
        room.scales[rows] = np.einsum("rpw,rpw->rp", levels, levels, dtype=np.int32) ** -0.5
        self._last_row_id = row_ids[-1]

    def _make_room(self, count: int) -> None:
        if count > len(self._room):
            # Rows that are never written take no memory.
            old, self._room, used = self._room, self._empty(count * 3 // 2), slice(self._count)
            for name in ("ids", "levels", "scales"):
                getattr(self._room, name)[used] = getattr(old, name)[used]

    def _empty(self, count: int) -> Matrix:
        shape = count, len(PARTS) if self._subject is Image else 1
        levels = np.empty((*shape, WIDTH), np.int8)
        return Matrix(np.empty(count, np.int64), levels, np.empty(shape, np.float32))


def matrix_of(project: Project, subject: Subject) -> Matrix:
    return _follower(project.pk, project.created_at, subject).current(project)


@lru_cache(KEPT_MATRICES)
def _follower(project_id: int, created_at: datetime, subject: Subject) -> _Follower:
    return _Follower(subject)
