"""The boundaries of a segmentation, for polygons and for drawing."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.masks.runs import Runs, Segmentation, column_spans, runs_of, union

Loop: TypeAlias = NDArray[np.int64]  # N x 2 corners (x, y); clockwise on screen unless a hole

_MAX_DRAWN_CORNERS = 2000
_DRAWING_TOLERANCE_PX = 0.7


def boundaries(segmentation: Segmentation) -> list[NDArray[Any]]:
    """N x 2 corners (x, y) of each part and each hole. Holes wind the other way."""
    if isinstance(segmentation, dict):
        height, width = segmentation["size"]
        return trace(runs_of(segmentation, (width, height)), height)
    # Parts that wind opposite ways would cancel where they overlap.
    parts = [np.reshape(polygon, (-1, 2)) for polygon in segmentation]
    return [part if signed_area(part) >= 0 else part[::-1] for part in parts]


def svg_path(segmentation: Segmentation) -> str:
    """SVG path data in image coordinates, to be filled with fill-rule="nonzero"."""
    return "".join(
        "M" + " ".join(f"{round(number, 2):.10g}" for number in _for_drawing(loop)) + "Z"
        for loop in boundaries(segmentation)
    )


def _for_drawing(loop: NDArray[Any]) -> list[float]:
    """On a scan, the steps of every pixel would make a page of megabytes."""
    is_long = len(loop) > _MAX_DRAWN_CORNERS and loop.dtype.kind == "i"
    return simplify(loop, _DRAWING_TOLERANCE_PX) if is_long else list(loop.ravel().tolist())


def trace(runs: Runs, height: int) -> list[Loop]:
    """The boundaries along pixel edges. Pixels that meet at a corner belong to one part."""
    x, top, bottom = column_spans(runs, height)
    edges = np.concatenate([_level_edges(x, top), _level_edges(x, bottom)[:, ::-1]])
    # Down any vertical grid line, the nth level edge to end is joined to the nth to begin.
    beginning, ending = (np.lexsort(edges[:, end].T[::-1]) for end in (0, 1))
    following = dict(zip(ending.tolist(), beginning.tolist(), strict=True))
    loops = []
    for first in range(len(edges)):
        cycle, edge = [], first
        while edge in following:
            cycle.append(edge)
            edge = following.pop(edge)
        if cycle:
            loops.append(edges[cycle].reshape(-1, 2))
    return loops


def _level_edges(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.int64]:
    """Unit edges that start at (x, y), joined into the longest lines: N x (left, right) x xy."""
    stride = x.max() + 2
    starts = y * stride + x
    edge_y, edge_x = np.divmod(union(np.column_stack([starts, starts + 1])), stride)
    return np.stack([edge_x, edge_y], axis=-1)


def signed_area(points_xy: NDArray[Any]) -> float:
    return cv2.contourArea(points_xy.astype(np.float32), oriented=True)


def simplify(loop: Loop, tolerance_px: float) -> list[float]:
    """A flat polygon, by Douglas and Peucker (1973), of the line through the middle of each step.

    The steps' corners lie half a pixel off the true boundary; only real corners are kept.
    """
    following = np.roll(loop, -1, axis=0)
    is_long = np.abs(following - loop).sum(axis=1) > 1
    is_kept = np.column_stack([is_long & np.roll(is_long, 1), np.ones_like(is_long)])
    points = np.stack([loop, (loop + following) / 2], axis=1)[is_kept]
    simple = cv2.approxPolyDP(points.astype(np.float32), tolerance_px, closed=True)
    return [float(number) for number in (simple if len(simple) > 3 else loop).ravel()]
