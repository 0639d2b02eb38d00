"""Brush strokes: checking what a browser sent, and painting it. Coordinates are the image's."""

import math
from collections.abc import Sequence
from typing import Any, TypedDict

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets import geometry

MAX_MARKS = 100
MAX_STROKES = 500
MAX_POINTS = 10_000
MAX_COMPARED_SIDE = 512
MIN_RADIUS = 0.5


class Stroke(TypedDict):
    points: list[list[float]]
    radius: float
    erases: bool


# In the order painted. An eraser's stroke takes only from its own mark.
Mark = list[Stroke]


def clean_marks(raw: Any, box_xyxy: Sequence[float]) -> list[Mark]:
    """Raises ValueError with the cause."""
    if not isinstance(raw, list) or not all(isinstance(mark, list) and mark for mark in raw):
        raise ValueError("marks must be a list, each a list of strokes")
    if len(raw) > MAX_MARKS or sum(map(len, raw)) > MAX_STROKES:
        raise ValueError(f"there can be at most {MAX_MARKS} marks and {MAX_STROKES} strokes")
    marks = [[_clean_stroke(stroke, box_xyxy) for stroke in mark] for mark in raw]
    if sum(len(stroke["points"]) for mark in marks for stroke in mark) > MAX_POINTS:
        raise ValueError(f"the strokes have more than {MAX_POINTS:,} points; undo some")
    return marks


def paint(mark: Mark, window_xyxy: Sequence[int], scale: float = 1) -> NDArray[np.bool_]:
    """The cells of the window whose centres the mark covers, at `scale` cells to a pixel."""
    origin, far = np.reshape(window_xyxy, (2, 2))
    size_wh = np.maximum(np.rint((far - origin) * scale), 1).astype(int)
    mask = np.zeros(size_wh[::-1], bool)
    for stroke in mark:
        cells = np.floor((np.array(stroke["points"]) - origin) * scale).astype(np.int32)
        radius = stroke["radius"] * scale
        # Only as far as the stroke reaches, and as far outside as can reach back in.
        reach = math.ceil(radius)
        near = np.maximum(cells.min(axis=0) - reach, -reach)
        end = np.minimum(cells.max(axis=0) + reach + 1, size_wh + reach)
        (left, top), (right, bottom) = np.maximum(near, 0), np.minimum(end, size_wh)
        if right <= left or bottom <= top:
            continue
        off_the_line = np.ones((end - near)[::-1], np.uint8)
        cv2.polylines(off_the_line, [np.vstack([cells, cells[-1:]]) - near], False, [0])
        if off_the_line.all():
            continue
        distances = cv2.distanceTransform(off_the_line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        inside = distances[top - near[1] : bottom - near[1], left - near[0] : right - near[0]]
        mask[top:bottom, left:right][inside <= radius] = not stroke["erases"]
    return mask


def paint_all(marks: Sequence[Mark], window_xyxy: Sequence[int]) -> NDArray[np.bool_]:
    """Together, and at a size that is quick to compare."""
    x0, y0, x1, y1 = window_xyxy
    scale = min(1, MAX_COMPARED_SIDE / max(x1 - x0, y1 - y0))
    together = paint([], window_xyxy, scale)
    for mark in marks:
        together |= paint(mark, window_xyxy, scale)
    return together


def overlap(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float | None:
    """Their intersection over their union. None if both are empty."""
    either = int(np.count_nonzero(first | second))
    return int(np.count_nonzero(first & second)) / either if either else None


def _clean_stroke(raw: Any, box_xyxy: Sequence[float]) -> Stroke:
    if not isinstance(raw, dict) or not isinstance(raw.get("points"), list) or not raw["points"]:
        raise ValueError("a stroke must have a radius and at least one point")
    x0, y0, x1, y1 = box_xyxy
    side = max(x1 - x0, y1 - y0, 4)
    [radius] = geometry.numbers([raw.get("radius")], 1, "radius")
    if not MIN_RADIUS <= radius <= side / 4:
        raise ValueError(f"a brush's radius must be from {MIN_RADIUS} to {side / 4:g} pixels")
    points = [geometry.numbers(point, 2, "a point") for point in raw["points"][: MAX_POINTS + 1]]
    if not all(x0 - side <= x <= x1 + side and y0 - side <= y <= y1 + side for x, y in points):
        raise ValueError("a stroke lies far outside the box")
    rounded = [[round(x, 2), round(y, 2)] for x, y in points]
    return {"points": rounded, "radius": round(radius, 2), "erases": raw.get("erases") is True}
