"""A segmentation as one polygon, for formats that can hold no more, and back again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasets.masks.runs import Segmentation, rle_of, runs_of, segmentation_area
from datasets.masks.tracing import boundaries, signed_area, trace


def single_polygon(segmentation: Segmentation, size_wh: tuple[int, int]) -> NDArray[np.float64]:
    """N x 2 corners within the image, which cover the same pixels by the even-odd rule.

    Each further part or hole hangs on a seam of no width.
    """
    trunk, *others = sorted(_loops(segmentation, size_wh), key=len, reverse=True)
    if not others:
        return trunk.astype(float)
    detours = []
    for loop in others:
        start = _nearest(loop, trunk[_nearest(trunk, loop[0])])
        at = _nearest(trunk, loop[start])
        detours.append((at, np.concatenate([loop[start:], loop[: start + 1], trunk[[at]]])))
    after = np.concatenate([np.full(len(points), at + 1) for at, points in detours])
    points = np.concatenate([points for _, points in detours])
    return np.insert(trunk.astype(float), after, points, axis=0)


def without_seams(polygon: list[float], size_wh: tuple[int, int]) -> Segmentation | None:
    """Its parts; or with a hole, RLE. None if it is all one loop."""
    corners = list(zip(polygon[::2], polygon[1::2], strict=True))
    if len(set(corners)) >= len(corners) - 1:
        return None
    # Coming back to a corner closes a loop. A seam is one that has no area.
    path: dict[tuple[float, float], None] = {}
    loops = []
    for corner in [*corners, corners[0]]:
        if corner in path:
            loop = [path.popitem()[0]]
            while loop[-1] != corner:
                loop.append(path.popitem()[0])
            if len(loop) > 2 and signed_area(np.array(loop)):
                loops.append([number for point in reversed(loop) for number in point])
        path[corner] = None
    if len(loops) < 2:
        return None
    return rle_of(runs_of([polygon], size_wh), size_wh) if _parts_overlap(loops, size_wh) else loops


def _loops(segmentation: Segmentation, size_wh: tuple[int, int]) -> list[NDArray[Any]]:
    """The stored corners where they serve, since a traced boundary has many more."""
    loops = boundaries(segmentation)
    if isinstance(segmentation, dict):
        return loops
    # Moving a corner into the image would turn the edges that meet there.
    passes_edge = any(
        min(part) < 0 or max(part[::2]) > size_wh[0] or max(part[1::2]) > size_wh[1]
        for part in segmentation
    )
    if passes_edge or _parts_overlap(segmentation, size_wh):
        return trace(runs_of(segmentation, size_wh), size_wh[1])
    return loops


def _parts_overlap(parts: list[list[float]], size_wh: tuple[int, int]) -> bool:
    areas = (segmentation_area([part], size_wh) for part in parts)
    return len(parts) > 1 and sum(areas) > segmentation_area(parts, size_wh)


def _nearest(points: NDArray[np.float64], to: NDArray[np.float64]) -> int:
    return int(np.square(points - to).sum(axis=1).argmin())
