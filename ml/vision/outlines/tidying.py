"""Removal of the speckle and pinholes that a curator would not have drawn."""

import cv2
import numpy as np
from numpy.typing import NDArray

# Shares of the mask's area.
_MIN_PART_SHARE = 0.02
_MIN_HOLE_SHARE = 0.005


def tidy(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scores (positive inside the region) with small parts and small holes turned over."""
    inside = scores > 0
    area = int(inside.sum())
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    part_areas = statistics[:, cv2.CC_STAT_AREA]
    min_part_area = min(_MIN_PART_SHARE * area, part_areas[1:].max(initial=0))
    tidied = inside & np.take(part_areas >= min_part_area, parts.astype(np.intp))

    outside = np.pad(~tidied, 1, constant_values=True).view(np.uint8)
    _, gaps, statistics, _ = cv2.connectedComponentsWithStats(outside, connectivity=4)
    is_pinhole = statistics[:, cv2.CC_STAT_AREA] < _MIN_HOLE_SHARE * area
    is_pinhole[gaps[0, 0]] = False
    tidied |= np.take(is_pinhole, gaps[1:-1, 1:-1].astype(np.intp))
    return np.where(tidied == inside, scores, np.where(tidied, 1, -1)).astype(np.float32)
