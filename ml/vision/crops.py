"""A box of a picture, as the square that a network takes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.vision.base import Picture
from ml.vision.geometry import pixel_window

Crop = tuple[Picture, tuple[float, float, float, float]]


def square(crop: Crop, side: int, *, enlarging: int = cv2.INTER_LINEAR) -> NDArray[np.uint8]:
    """Stretched, so that all of the box is seen and nothing else."""
    picture, box_xyxy = crop
    rgb = picture.read(pixel_window(box_xyxy, picture.size_wh), 2 * side)
    method = cv2.INTER_AREA if min(rgb.shape[:2]) > side else enlarging
    return np.asarray(cv2.resize(rgb, (side, side), interpolation=method), np.uint8)
