"""Corrects an outline with strokes, each of which adds its area or cuts it away."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from datasets import masks
from datasets.geometry import Points

# Corners on each round end of a brush's line.
_CAP_CORNERS = 13
# As a share of its radius.
_LINE_TOLERANCE = 0.05


@dataclass(frozen=True)
class Stroke:
    # Flat, as in COCO: [x1, y1, x2, y2, ...].
    polygon: list[float]
    cuts: bool = False
    # If given, the points are not closed: they are the line that a round brush took.
    radius: float | None = None


def apply_strokes(
    base: masks.Segmentation, strokes: Sequence[Stroke], size_wh: tuple[int, int]
) -> masks.Segmentation:
    """Raises ValueError if a stroke is malformed, or nothing is left."""
    runs = masks.runs_of(base, size_wh)
    for stroke in strokes:
        polygons = _swept(stroke.polygon, stroke.radius) if stroke.radius else [stroke.polygon]
        parts = (masks.clean_polygons([polygon], size_wh) for polygon in polygons)
        drawn = masks.union(*(masks.runs_of(part, size_wh) for part in parts))
        runs = masks.difference(runs, drawn) if stroke.cuts else masks.union(runs, drawn)
    if not len(runs):
        raise ValueError("Nothing is left of the outline. To remove the region, reject it.")
    return masks.encode_runs(runs, size_wh, exactly=bool(base)) if strokes else base


def extreme_points_of(segmentation: masks.Segmentation, size_wh: tuple[int, int]) -> Points:
    """Top, right, bottom and left, on the edges of its tight box."""
    x, top, bottom = masks.column_spans(masks.runs_of(segmentation, size_wh), size_wh[1])
    highest, lowest, middles = top.argmin(), bottom.argmax(), (top + bottom) / 2
    points = [
        (x[highest] + 0.5, top[highest]),
        (x[-1] + 1, middles[-1]),
        (x[lowest] + 0.5, bottom[lowest]),
        (x[0], middles[0]),
    ]
    return [[float(px), float(py)] for px, py in points]


def _swept(line: list[float], radius: float) -> list[list[float]]:
    """A polygon with round ends for each step of the line."""
    if not line or len(line) % 2:
        raise ValueError("A brush's line needs an x and a y for each point.")
    # A brush is far wider than the steps of a hand, and each step costs its whole rim.
    given = np.array(line, np.float32).reshape(-1, 2)
    if not np.isfinite(given).all():
        raise ValueError("A brush's line has a coordinate that is NaN or infinite.")
    points = cv2.approxPolyDP(given, radius * _LINE_TOLERANCE, closed=False)[:, 0] @ (1, 1j)
    starts, ends = points, np.append(points[1:], points[-1])
    turns = np.angle(ends - starts)[:, None] + np.linspace(-np.pi / 2, np.pi / 2, _CAP_CORNERS)
    cap = radius * np.exp(1j * turns)
    corners = np.hstack([ends[:, None] + cap, starts[:, None] - cap])
    polygons: list[list[float]] = corners.view(np.float64).tolist()
    return polygons
