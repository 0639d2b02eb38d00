"""Turns a mask into the segmentation that is stored."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasets.masks.runs import Runs, Segmentation, rle_of, runs_iou, runs_of, union
from datasets.masks.tracing import signed_area, simplify, trace

_POLYGON_TOLERANCES_PX = (0.7, 0.4, 0.2)
_MIN_POLYGON_IOU = 0.995
_MAX_POLYGON_PARTS = 32
# Beyond this, RLE is many times shorter.
_MAX_EXACT_CORNERS = 2000
_STRIP_PIXELS = 4_000_000


@dataclass(frozen=True)
class MaskPatch:
    """A full-resolution mask of the window whose top-left pixel is at `origin_xy`."""

    mask: NDArray[np.bool_]
    origin_xy: tuple[int, int]


@dataclass(frozen=True)
class Drawing:
    """An outline that a machine made, with its estimate of the IoU with a careful person's."""

    segmentation: Segmentation
    quality: float


def encode_patch(patch: MaskPatch, size_wh: tuple[int, int]) -> Segmentation:
    """Raises ValueError if the patch is empty or reaches outside the image."""
    (left, top), (rows, columns) = patch.origin_xy, patch.mask.shape
    if min(left, top) < 0 or left + columns > size_wh[0] or top + rows > size_wh[1]:
        raise ValueError("The mask reaches outside the image.")
    if not patch.mask.any():
        raise ValueError("The mask is empty.")
    return encode_runs(patch_runs(patch, size_wh[1]), size_wh)


def encode_runs(runs: Runs, size_wh: tuple[int, int], *, exactly: bool = False) -> Segmentation:
    """Polygons where pycocotools draws them at an IoU of 0.995 or more; otherwise exact RLE.

    With `exactly` they follow every pixel, so that mending one place moves no other.
    """
    loops = trace(runs, size_wh[1])
    if len(loops) > _MAX_POLYGON_PARTS or any(signed_area(loop) <= 0 for loop in loops):
        return rle_of(runs, size_wh)
    if exactly and sum(map(len, loops)) > _MAX_EXACT_CORNERS:
        return rle_of(runs, size_wh)
    tries: Iterable[list[list[float]]] = (
        [[loop.ravel().astype(float).tolist() for loop in loops]]
        if exactly
        else ([simplify(loop, px) for loop in loops] for px in _POLYGON_TOLERANCES_PX)
    )
    least_iou = 1 if exactly else _MIN_POLYGON_IOU
    close = (each for each in tries if runs_iou(runs, runs_of(each, size_wh)) >= least_iou)
    return next(close, None) or rle_of(runs, size_wh)


def patch_runs(patch: MaskPatch, image_height: int) -> Runs:
    (left, top), (rows, columns) = patch.origin_xy, patch.mask.shape
    strip_width = max(1, _STRIP_PIXELS // rows)
    strips = []
    for start in range(0, columns, strip_width):
        strip = np.pad(patch.mask[:, start : start + strip_width], ((1, 1), (0, 0)))
        y, x = np.divmod(np.flatnonzero(strip[1:] != strip[:-1]), strip.shape[1])
        strips.append(np.sort((left + start + x) * image_height + top + y).reshape(-1, 2))
    return union(*strips)
