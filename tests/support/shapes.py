"""Pictures of discs and squares on noise, for detectors to learn in seconds."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from datasets.masks import MaskPatch, encode_patch
from ml.vision.examples import Example, Instance
from ml.vision.geometry import fit_grid

DISC, SQUARE = 0, 1
# Neither square nor the size that a detector works at, so that a wrong scale shows.
SIZE_WH = (240, 160)


@dataclass(frozen=True, eq=False)
class ArrayPicture:
    key: str
    rgb: np.ndarray
    max_sides_read: list = field(default_factory=list)

    @property
    def size_wh(self):
        return self.rgb.shape[1::-1]

    def read(self, window_xyxy, max_side):
        self.max_sides_read.append(max_side)
        x0, y0, x1, y1 = window_xyxy
        return cv2.resize(self.rgb[y0:y1, x0:x1], fit_grid(window_xyxy, max_side).size_wh)


def shapes_example(seed):
    """A red disc with an outline and a blue square with only a box, one in each half."""
    rng = np.random.default_rng(seed)
    (width, height), instances = SIZE_WH, []
    rgb = rng.integers(110, 140, (height, width, 3), np.uint8)
    for half, class_index in enumerate(rng.permutation([DISC, SQUARE]).tolist()):
        side = int(rng.integers(60, 100))
        x = half * width // 2 + int(rng.integers(width // 2 - side))
        y = int(rng.integers(height - side))
        mask, outline = np.ones((side, side), bool), None
        if class_index == DISC:
            mask = np.hypot(*(np.indices(mask.shape) - (side - 1) / 2)) <= side / 2
            outline = encode_patch(MaskPatch(mask, (x, y)), SIZE_WH)
        rgb[y : y + side, x : x + side][mask] = [(220, 30, 30), (30, 60, 220)][class_index]
        instances.append(Instance(class_index, (x, y, x + side, y + side), segmentation=outline))
    return Example(ArrayPicture(f"shapes-{seed}", rgb), tuple(instances), frozenset({DISC, SQUARE}))


def blank_example(*instances, present=(), absent=()):
    """Labels on a black picture of 100 x 100."""
    picture = ArrayPicture("blank", np.zeros((100, 100, 3), np.uint8))
    return Example(picture, instances, frozenset(present), frozenset(absent))
