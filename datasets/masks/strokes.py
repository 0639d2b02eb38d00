"""Corrects an outline with strokes, each of which adds its area or cuts it away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasets import masks
from datasets.geometry import Points

# Corners on each round end of a brush's line.
_CAP_CORNERS = 13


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
        drawn = masks.runs_of(masks.clean_polygons(polygons, size_wh), size_wh)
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
    points = np.reshape(line, (-1, 2)) @ (1, 1j)
    starts, ends = points, np.append(points[1:], points[-1])
    turns = np.angle(ends - starts)[:, None] + np.linspace(-np.pi / 2, np.pi / 2, _CAP_CORNERS)
    cap = radius * np.exp(1j * turns)
    corners = np.hstack([ends[:, None] + cap, starts[:, None] - cap])
    polygons: list[list[float]] = corners.view(np.float64).tolist()
    return polygons
