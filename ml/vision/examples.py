"""What models learn from and are scored on. Coordinates are as in `base`."""

from dataclasses import dataclass

from datasets.masks import Segmentation
from ml.vision.base import Picture


@dataclass(frozen=True)
class Instance:
    """A region. `class_index` counts from 0; `segmentation` is COCO's, over the whole picture."""

    class_index: int
    box_xyxy: tuple[float, float, float, float]
    extreme_points_xy: tuple[tuple[float, float], ...] | None = None
    segmentation: Segmentation | None = None
    # From 0 to 1. Models take outlines in this order, and are shown each in this proportion.
    trust: float = 1.0


@dataclass(frozen=True)
class Example:
    """A picture and what is known about it.

    The instances are not exhaustive, and a class in neither set is unknown, which is not absent.
    """

    picture: Picture
    instances: tuple[Instance, ...]
    present: frozenset[int] = frozenset()
    absent: frozenset[int] = frozenset()
    # Whether people are asked what it shows, so that a class in neither set is yet to be asked.
    is_voted_on: bool = False
