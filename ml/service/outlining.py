"""Outlines on request. One thread loads the models and encodes images, and drops both when idle."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.cache import cache

from common.broken_imports import end_process_if_import_broke
from common.errors import first_line
from common.model_service import Busy, Unavailable
from common.wording import count_of
from datasets.masks import Segmentation
from ml.data.pictures import RepairablePicture
from ml.service.backlog import Backlog, View
from ml.training import memory
from ml.vision.base import Prompt, WeightsUnavailable
from ml.vision.geometry import pixel_window
from ml.vision.outlines.sam.framing import choose_view

if TYPE_CHECKING:
    from ml.vision.outlines.sam.outliner import SamOutliner

logger = logging.getLogger(__name__)

KEPT_VIEWS = 64
DRAWING_THREADS = 2
# More are told to ask again, and are not kept waiting.
MOST_TAKEN_ON = 6
IDLE_SECONDS = 600.0
# What failed is not tried again before then.
FAILURE_SECONDS = 60
NO_WEIGHTS = "model-service:no-weights"
# An outline takes a tenth of the time of an encoding, and someone is always waiting for it.
ENCODER_NICENESS = 5


class Outlining:
    def __init__(self) -> None:
        self._backlog, self._used_at = Backlog(), time.monotonic()
        self._outliner: SamOutliner | None = None
        self._why_not_loaded = ""
        # Always the same threads, as each one that has run torch keeps hundreds of megabytes.
        self._drawers = ThreadPoolExecutor(DRAWING_THREADS, "drawer")
        self._turns, self._drawing_for = threading.Condition(), set[str]()
        threading.Thread(target=self._encode_for_ever, name="encoder", daemon=True).start()

    def describe(self) -> str:
        if self._why_not_loaded:
            raise Unavailable(self._why_not_loaded)
        if outliner := self._outliner:
            return f"it answers, and holds {count_of(len(outliner.encodings), 'image')}"
        return "it answers, and will load its models when someone clicks"

    def encode_ahead(self, images: list[dict[str, Any]], first_rank: int) -> None:
        for rank, picture in enumerate(map(_picture, images), first_rank):
            view = picture, (0, 0, *picture.size_wh)
            if not self._holding(view) and not cache.get_many([NO_WEIGHTS, _failure_key(view)]):
                self._backlog.add_ahead(view, rank)

    def outline(
        self,
        image: dict[str, Any],
        clicks: list[Any],
        base: Segmentation | None,
        asker: str,
        patience_seconds: float,
        only_if_expected: bool,
    ) -> dict[str, Any]:
        """See `datasets.labels.live_outlines.draw`."""
        picture, prompt = _picture(image), Prompt.from_stored(*clicks)
        deadline, size_wh = time.monotonic() + patience_seconds, picture.size_wh
        view = picture, choose_view(pixel_window(prompt.box_xyxy, size_wh), size_wh)
        if not self._holding(view):
            self._refuse_after_failure(NO_WEIGHTS, _failure_key(view))
            if not only_if_expected:
                self._backlog.add_awaited(view, asker)
            self._backlog.wait_until_gone(view, patience_seconds)
        if not (outliner := self._holding(view)):
            self._refuse_after_failure(NO_WEIGHTS, _failure_key(view))
            raise Busy("The model has not read this image yet.")
        self._used_at = time.monotonic()
        with self._turn_of(asker, deadline):
            return asdict(self._drawers.submit(outliner.outline, picture, prompt, base).result())

    def _holding(self, view: View) -> "SamOutliner | None":
        outliner = self._outliner
        return outliner if outliner and outliner.is_encoded(*view) else None

    @contextmanager
    def _turn_of(self, asker: str, deadline: float) -> Iterator[None]:
        """One at a time for each person, and a few in all."""

        def is_free() -> bool:
            return asker not in self._drawing_for and len(self._drawing_for) < MOST_TAKEN_ON

        with self._turns:
            if not self._turns.wait_for(is_free, deadline - time.monotonic()):
                raise Busy("The model service is busy.")
            self._drawing_for.add(asker)
        try:
            yield
        finally:
            with self._turns:
                self._drawing_for.remove(asker)
                self._turns.notify_all()

    def _refuse_after_failure(self, *keys: str) -> None:
        for cause in cache.get_many(keys).values():
            raise Unavailable(cause)

    def _encode_for_ever(self) -> None:
        if sys.platform == "linux":
            # Only there does this reach one thread, and those that it starts.
            os.nice(ENCODER_NICENESS)
        while True:
            with self._backlog.next(IDLE_SECONDS / 10) as view:
                if view:
                    self._encode(view)
                    self._used_at = time.monotonic()
            if self._outliner and time.monotonic() - self._used_at > IDLE_SECONDS:
                self._outliner = None
                memory.give_back()

    def _encode(self, view: View) -> None:
        if cache.get(NO_WEIGHTS):
            return
        try:
            from ml.vision.outlines.sam.outliner import SamOutliner

            model = settings.IMPASTO_SAM_MODEL
            self._outliner = self._outliner or SamOutliner.load(model, views=KEPT_VIEWS)
            self._why_not_loaded = ""
            self._outliner.encode(*view)
        except WeightsUnavailable as error:
            logger.warning("%s", error)
            self._why_not_loaded = str(error)
            cache.set(NO_WEIGHTS, str(error), FAILURE_SECONDS)
        # One image that cannot be read must not stop the rest.
        except Exception as error:
            end_process_if_import_broke(error)
            logger.exception("Could not encode the picture %s", view[0].sha256)
            cause = f"The model could not read this image: {first_line(error)}"
            cache.set(_failure_key(view), cause, FAILURE_SECONDS)


def _picture(image: dict[str, Any]) -> RepairablePicture:
    width, height = image["size_wh"]
    return RepairablePicture(image["sha256"], (width, height), image["edition"])


def _failure_key(view: View) -> str:
    return f"model-service:failed:{view[0].sha256}"
