"""Embeds search queries, one at a time, and lets go of the model when idle."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from django.core.cache import cache

from common.broken_imports import end_process_if_import_broke
from common.idle_timer import IdleTimer
from common.model_service import Busy, Loading, Unavailable
from datasets.geometry import Box
from ml.inference.queries import PATIENCE_SECONDS, InThisProcess
from ml.service import outlining
from ml.training import memory
from ml.vision.base import WeightsUnavailable

logger = logging.getLogger(__name__)

MOST_WAITING = 8
NO_WEIGHTS = "model-service:no-search-weights"
STILL_LOADING = "The search model is still loading. Try again in a moment."

Work = Callable[[InThisProcess], list[float]]


class Querying:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "queries")
        self._room = threading.BoundedSemaphore(MOST_WAITING)
        self._embedder: InThisProcess | None = None
        self._idle_timer = IdleTimer()
        # The last query that its asker gave up on.
        self._overdue: Future[list[float]] | None = None

    def embed_words(self, words: str) -> list[float]:
        return self._wait_for(lambda embedder: embedder.embed_words(words))

    def embed_box(self, sha256: str, size_wh: tuple[int, int], box_xyxy: Box) -> list[float]:
        return self._wait_for(lambda embedder: embedder.embed_box(sha256, size_wh, box_xyxy))

    def warm_up(self) -> None:
        if not self._embedder:
            with suppress(Busy):
                self._begin(lambda embedder: embedder.embed_words(""))

    def is_loading(self) -> bool:
        return self._overdue is not None and not self._overdue.done()

    def _wait_for(self, work: Work) -> list[float]:
        future = self._begin(work)
        try:
            return future.result(PATIENCE_SECONDS)
        except TimeoutError:
            self._overdue = future
            raise Loading(STILL_LOADING) from None

    def _begin(self, work: Work) -> Future[list[float]]:
        if not self._room.acquire(blocking=False):
            if self.is_loading():
                raise Loading(STILL_LOADING)
            raise Busy("The search model is busy. Try again in a moment.")
        future = self._thread.submit(self._do, work)
        future.add_done_callback(lambda _: self._room.release())
        return future

    def _do(self, work: Work) -> list[float]:
        if cause := cache.get(NO_WEIGHTS):
            raise Unavailable(cause)
        try:
            self._embedder = self._embedder or InThisProcess()
            return work(self._embedder)
        except WeightsUnavailable as error:
            logger.warning("%s", error)
            cache.set(NO_WEIGHTS, str(error), outlining.FAILURE_SECONDS)
            raise Unavailable(str(error)) from error
        except OSError as error:
            end_process_if_import_broke(error)
            raise
        finally:
            self._idle_timer.restart(
                outlining.IDLE_SECONDS, lambda: self._thread.submit(self._let_go)
            )

    def _let_go(self) -> None:
        self._embedder = None
        memory.give_back()
