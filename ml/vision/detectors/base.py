"""What every detector gives. Coordinates are as in `ml.vision.base`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ml.vision.base import Picture

MAX_DETECTIONS = 100


@dataclass(frozen=True)
class Detection:
    """`score` estimates the chance that a person would draw this box, to an IoU of 0.5."""

    class_index: int
    box_xyxy: tuple[float, float, float, float]
    score: float


class Detector(Protocol):
    def detect(self, pictures: Sequence[Picture]) -> list[list[Detection]]:
        """For each picture its best MAX_DETECTIONS, best first: inside it, and none empty."""
