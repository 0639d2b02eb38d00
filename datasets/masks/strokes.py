"""Corrects an outline with closed strokes, each of which adds its area or cuts it away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasets import masks
from datasets.geometry import Points


@dataclass(frozen=True)
class Stroke:
    # Flat, as in COCO: [x1, y1, x2, y2, ...].
    polygon: list[float]
    cuts: bool = False


def apply_strokes(
    base: masks.Segmentation, strokes: Sequence[Stroke], size_wh: tuple[int, int]
) -> masks.Segmentation:
    """Raises ValueError if a stroke is malformed, or nothing is left."""
    pixels = size_wh[0] * size_wh[1]
    runs = masks.runs_of(base, size_wh)
    for stroke in strokes:
        drawn = masks.runs_of(masks.clean_polygons([stroke.polygon], size_wh), size_wh)
        if stroke.cuts:
            runs = _complement(masks.union(_complement(runs, pixels), drawn), pixels)
        else:
            runs = masks.union(runs, drawn)
    if not len(runs):
        raise ValueError("Nothing is left of the outline. To remove the region, reject it.")
    return masks.encode_runs(runs, size_wh)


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


def _complement(runs: masks.Runs, pixels: int) -> masks.Runs:
    gaps = np.concatenate([[0], runs.ravel(), [pixels]]).reshape(-1, 2)
    return gaps[np.flatnonzero(gaps[:, 1] > gaps[:, 0])]
