"""A box of a picture, as the square that a network takes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.images.parts import PARTS, part_of
from ml.vision.base import Picture
from ml.vision.geometry import pixel_window

Crop = tuple[Picture, tuple[float, float, float, float]]

# Of the embedders.
SIDE_PX = 224


def square(crop: Crop, side: int, *, enlarging: int = cv2.INTER_LINEAR) -> NDArray[np.uint8]:
    """Stretched, so that all of the box is seen and nothing else."""
    picture, box_xyxy = crop
    return _stretched(
        picture.read(pixel_window(box_xyxy, picture.size_wh), 2 * side), side, enlarging
    )


def parts_of(crop: Crop) -> NDArray[np.uint8]:
    """A square for each of `PARTS`, from one reading of the picture."""
    picture, box_xyxy = crop
    rgb = picture.read(pixel_window(box_xyxy, picture.size_wh), 5 * SIDE_PX)
    size_wh = rgb.shape[1], rgb.shape[0]
    windows = (pixel_window(part_of((0, 0, *size_wh), at), size_wh) for at in range(len(PARTS)))
    return np.array(
        [_stretched(rgb[y0:y1, x0:x1], SIDE_PX, cv2.INTER_CUBIC) for x0, y0, x1, y1 in windows]
    )


def _stretched(rgb: NDArray[np.uint8], side: int, enlarging: int) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if min(rgb.shape[:2]) > side else enlarging
    return np.asarray(cv2.resize(rgb, (side, side), interpolation=method), np.uint8)
