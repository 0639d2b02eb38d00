"""What every model takes, and what an outline method gives.

Coordinates are continuous, in the upright full-size image, from the top-left corner of its
top-left pixel: a box over pixel columns 3 to 5 has x0=3 and x1=6.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from common.errors import Refusal, is_out_of_disk, is_out_of_gpu_memory
from datasets.geometry import Correction
from datasets.masks import Drawing

# Whole pixels (x0, y0, x1, y1), inside the image and not empty.
Window: TypeAlias = tuple[int, int, int, int]


class Click(NamedTuple):
    """A person's word that a point is inside the region, or outside it."""

    point_xy: tuple[float, float]
    is_inside: bool


@dataclass(frozen=True)
class Prompt:
    """A region's box and, unless it was imported without them, its four clicks in any order."""

    box_xyxy: tuple[float, float, float, float]
    extreme_points_xy: tuple[tuple[float, float], ...] | None
    # In the order given. Only SAM heeds them.
    corrections: tuple[Click, ...] = ()

    @classmethod
    def from_stored(
        cls,
        box_xyxy: Sequence[float],
        extreme_points: Sequence[Sequence[float]] | None,
        corrections: Sequence[Correction],
    ) -> "Prompt":
        x0, y0, x1, y1 = box_xyxy
        points = tuple((x, y) for x, y in extreme_points or ()) or None
        clicks = (Click((it["point"][0], it["point"][1]), it["inside"]) for it in corrections)
        return cls((x0, y0, x1, y1), points, tuple(clicks))


class Picture(Protocol):
    """An image that may be too large to hold in memory."""

    @property
    def key(self) -> str:
        """A hash of the content, for caches."""

    @property
    def size_wh(self) -> tuple[int, int]: ...

    def read(self, window_xyxy: Window, max_side: int) -> NDArray[np.uint8]:
        """The window as H x W x 3 RGB, shrunk if need be so that no side exceeds `max_side`."""


class Outliner(Protocol):
    def outline(self, picture: Picture, prompt: Prompt) -> Drawing:
        """Never empty, and the same every time. Only a correction takes it outside the box."""


class WeightsUnavailable(Refusal):
    """A model's weights could not be loaded. The message is one line and names the fix."""


@contextmanager
def loading_weights(problem: str) -> Iterator[None]:
    """Turns any failure but a full GPU or disk into WeightsUnavailable."""
    try:
        yield
    # The hub client, its HTTP library, safetensors and pickle share no narrower base class.
    except Exception as error:
        if is_out_of_gpu_memory(error) or is_out_of_disk(error):
            raise
        raise WeightsUnavailable(problem) from error
