"""Outlines as COCO segmentations: encoding, checking, measuring and drawing.

All the work is done on runs, so memory follows an outline's length and not its image's area.
A run is a [start, end) range of pixels, numbered down each column in turn as COCO numbers them.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

Segmentation: TypeAlias = list[list[float]] | dict[str, Any]
Runs: TypeAlias = NDArray[np.int64]  # N x 2, in order, none empty
_Loop: TypeAlias = NDArray[np.int64]  # N x 2 corners (x, y); clockwise on screen unless a hole

_POLYGON_TOLERANCES_PX = (0.7, 0.4, 0.2)
_MIN_POLYGON_IOU = 0.995
_MAX_POLYGON_PARTS = 32
# pycocotools takes about 80 bytes for each pixel of a polygon's perimeter, unchecked.
_MAX_PERIMETER_PX = 2_000_000
_STRIP_PIXELS = 4_000_000


@dataclass(frozen=True)
class MaskPatch:
    """A full-resolution mask of the window whose top-left pixel is at `origin_xy`."""

    mask: NDArray[np.bool_]
    origin_xy: tuple[int, int]


def encode_patch(patch: MaskPatch, size_wh: tuple[int, int]) -> Segmentation:
    """Raises ValueError if the patch is empty or reaches outside the image."""
    (left, top), (rows, columns) = patch.origin_xy, patch.mask.shape
    if min(left, top) < 0 or left + columns > size_wh[0] or top + rows > size_wh[1]:
        raise ValueError("The mask reaches outside the image.")
    if not patch.mask.any():
        raise ValueError("The mask is empty.")
    return encode_runs(_patch_runs(patch, size_wh[1]), size_wh)


def encode_runs(runs: Runs, size_wh: tuple[int, int]) -> Segmentation:
    """Polygons where pycocotools draws them at an IoU of 0.995 or more; otherwise exact RLE."""
    loops = _trace(runs, size_wh[1])
    if len(loops) <= _MAX_POLYGON_PARTS and all(_signed_area(loop) > 0 for loop in loops):
        for tolerance_px in _POLYGON_TOLERANCES_PX:
            polygons = [_simplify(loop, tolerance_px) for loop in loops]
            if runs_iou(runs, runs_of(polygons, size_wh)) >= _MIN_POLYGON_IOU:
                return polygons
    return _rle(runs, size_wh)


def segmentation_area(segmentation: Segmentation, size_wh: tuple[int, int]) -> int:
    """The number of pixels covered; where parts overlap, each counts once."""
    return _area(runs_of(segmentation, size_wh))


def segmentation_box_xyxy(
    segmentation: Segmentation, size_wh: tuple[int, int]
) -> tuple[float, float, float, float]:
    """The tight box around the pixels covered by an encoded or cleaned segmentation."""
    x, top, bottom = column_spans(runs_of(segmentation, size_wh), size_wh[1])
    return float(x.min()), float(top.min()), float(x.max() + 1), float(bottom.max())


def clean_segmentation(raw: object, size_wh: tuple[int, int]) -> Segmentation:
    """An untrusted segmentation in storable form, or a ValueError that names what is wrong."""
    segmentation: Segmentation
    if isinstance(raw, list):
        segmentation = clean_polygons(raw, size_wh)
    elif isinstance(raw, dict):
        segmentation = _clean_rle(raw, size_wh)
    else:
        raise ValueError("The segmentation is neither a list of polygons nor an RLE object.")
    if segmentation_area(segmentation, size_wh) == 0:
        raise ValueError("The segmentation is empty: it covers no pixel of the image.")
    return segmentation


def boundaries(segmentation: Segmentation) -> list[NDArray[Any]]:
    """N x 2 corners (x, y) of each part and each hole. Holes wind the other way."""
    if isinstance(segmentation, dict):
        height, width = segmentation["size"]
        return _trace(runs_of(segmentation, (width, height)), height)
    # Parts that wind opposite ways would cancel where they overlap.
    parts = [np.reshape(polygon, (-1, 2)) for polygon in segmentation]
    return [part if _signed_area(part) >= 0 else part[::-1] for part in parts]


def svg_path(segmentation: Segmentation) -> str:
    """SVG path data in image coordinates, to be filled with fill-rule="nonzero"."""
    return "".join(
        "M" + " ".join(f"{round(number, 2):.10g}" for number in loop.ravel().tolist()) + "Z"
        for loop in boundaries(segmentation)
    )


def clean_polygons(raw: list[Any], size_wh: tuple[int, int]) -> list[list[float]]:
    polygons, perimeter_px = [], 0.0
    # Drawing tools overshoot the frame a little, and pycocotools clips that.
    margin_px = max(16, max(size_wh) // 2)
    for part in raw:
        if not isinstance(part, list) or any(type(number) not in (int, float) for number in part):
            raise ValueError("Each polygon must be a flat list of numbers: [x1, y1, x2, y2, ...].")
        if len(part) % 2:
            raise ValueError("A polygon has an odd number of coordinates.")
        if any(isinstance(number, float) and not np.isfinite(number) for number in part):
            raise ValueError("A polygon has a coordinate that is NaN or infinite.")
        if len(part) < 6:
            continue
        if any(not -margin_px <= n <= size_wh[i % 2] + margin_px for i, n in enumerate(part)):
            raise ValueError(f"A polygon is far outside the {size_wh[0]} x {size_wh[1]} image.")
        perimeter_px += cv2.arcLength(np.array(part, np.float32).reshape(-1, 2), closed=True)
        polygons.append(list(part))
    if raw and not polygons:
        raise ValueError("The segmentation has too few points: a polygon needs at least three.")
    if perimeter_px > _MAX_PERIMETER_PX:
        raise ValueError(f"The polygons are too long: over {_MAX_PERIMETER_PX:,} pixels around.")
    return polygons


def _clean_rle(raw: dict[Any, Any], size_wh: tuple[int, int]) -> dict[str, Any]:
    width, height = size_wh
    if raw.get("size") != [height, width]:
        raise ValueError(f"The RLE's size must be the image's [height, width]: {[height, width]}.")
    counts = raw.get("counts")
    if isinstance(counts, str):
        counts = _decompress(counts)
    if not isinstance(counts, list) or any(type(count) is not int for count in counts):
        raise ValueError("The RLE's counts must be a string or a list of whole numbers.")
    if any(count < 0 for count in counts):
        raise ValueError("The RLE has a negative count.")
    if sum(counts) != width * height:
        raise ValueError(f"The RLE's counts do not add up to the {width * height:,} image pixels.")
    return _rle(union(_count_runs(counts)), size_wh)


# COCO's string form: each count from the fourth on is stored less the count two before it, in
# signed groups of five bits, lowest first; a sixth bit says that another group follows.
# pycocotools offers no way to read the counts back, and trusts the string it is given.
def _compress(counts: list[int]) -> str:
    characters = []
    for index, count in enumerate(counts):
        value = count - counts[index - 2] if index > 2 else count
        while not -16 <= value < 16:
            characters.append(chr(48 + 32 + (value & 31)))
            value >>= 5
        characters.append(chr(48 + (value & 31)))
    return "".join(characters)


def _decompress(text: str) -> list[int]:
    counts: list[int] = []
    value = bits = 0
    for character in text:
        group = ord(character) - 48
        if not 0 <= group < 64 or bits > 30:
            raise ValueError("The RLE's counts are not a COCO run-length string.")
        value |= (group & 31) << bits
        bits += 5
        if group < 32:
            value -= (1 << bits) if group & 16 else 0
            counts.append(value + counts[-2] if len(counts) > 2 else value)
            value = bits = 0
    if bits:
        raise ValueError("The RLE's counts are cut short.")
    return counts


def _rle(runs: Runs, size_wh: tuple[int, int]) -> dict[str, Any]:
    width, height = size_wh
    counts = np.trim_zeros(np.diff(runs.ravel(), prepend=0, append=width * height), "b")
    return {"size": [height, width], "counts": _compress(counts.tolist())}


def runs_of(segmentation: Segmentation, size_wh: tuple[int, int]) -> Runs:
    """The [start, end) of each run of covered pixels, numbered column by column."""
    if isinstance(segmentation, dict):
        return _count_runs(_decompress(segmentation["counts"]))
    parts = coco_mask.frPyObjects(segmentation, size_wh[1], size_wh[0]) if segmentation else []
    # pycocotools' own merge reserves four bytes for each pixel of the image.
    return union(*(_count_runs(_decompress(part["counts"].decode())) for part in parts))


def _count_runs(counts: list[int]) -> Runs:
    runs = np.cumsum(counts[: len(counts) // 2 * 2], dtype=np.int64).reshape(-1, 2)
    return runs[np.flatnonzero(runs[:, 1] > runs[:, 0])]


def _patch_runs(patch: MaskPatch, image_height: int) -> Runs:
    (left, top), (rows, columns) = patch.origin_xy, patch.mask.shape
    strip_width = max(1, _STRIP_PIXELS // rows)
    strips = []
    for start in range(0, columns, strip_width):
        strip = np.pad(patch.mask[:, start : start + strip_width], ((1, 1), (0, 0)))
        y, x = np.divmod(np.flatnonzero(strip[1:] != strip[:-1]), strip.shape[1])
        strips.append(np.sort((left + start + x) * image_height + top + y).reshape(-1, 2))
    return union(*strips)


def union(*many: Runs) -> Runs:
    runs = np.concatenate([np.empty((0, 2), np.int64), *many])
    starts, ends = np.sort(runs[:, 0]), np.sort(runs[:, 1])
    joined = np.flatnonzero(starts[1:] <= ends[:-1])
    return np.column_stack([np.delete(starts, joined + 1), np.delete(ends, joined)])


def _area(runs: Runs) -> int:
    return int(np.diff(runs).sum())


def runs_iou(first: Runs, second: Runs) -> float:
    either = _area(union(first, second))
    return (_area(first) + _area(second) - either) / either


def column_spans(runs: Runs, height: int) -> tuple[NDArray[np.int64], ...]:
    """Runs cut where they wrap into the next column, as arrays of x, top and bottom."""
    first_x = runs[:, 0] // height
    pieces = (runs[:, 1] - 1) // height - first_x + 1
    x = np.arange(pieces.sum()) + np.repeat(first_x - (pieces.cumsum() - pieces), pieces)
    top, bottom = (np.repeat(runs, pieces, axis=0).T - x * height).clip(0, height)
    return x, top, bottom


def _level_edges(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.int64]:
    """Unit edges that start at (x, y), joined into the longest lines: N x (left, right) x xy."""
    stride = x.max() + 2
    starts = y * stride + x
    edge_y, edge_x = np.divmod(union(np.column_stack([starts, starts + 1])), stride)
    return np.stack([edge_x, edge_y], axis=-1)


def _trace(runs: Runs, height: int) -> list[_Loop]:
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


def _signed_area(points_xy: NDArray[Any]) -> float:
    return cv2.contourArea(points_xy.astype(np.float32), oriented=True)


def _simplify(loop: _Loop, tolerance_px: float) -> list[float]:
    """A flat polygon, by Douglas and Peucker (1973), of the line through the middle of each step.

    The steps' corners lie half a pixel off the true boundary; only real corners are kept.
    """
    following = np.roll(loop, -1, axis=0)
    is_long = np.abs(following - loop).sum(axis=1) > 1
    is_kept = np.column_stack([is_long & np.roll(is_long, 1), np.ones_like(is_long)])
    points = np.stack([loop, (loop + following) / 2], axis=1)[is_kept]
    simple = cv2.approxPolyDP(points.astype(np.float32), tolerance_px, closed=True)
    return [float(number) for number in (simple if len(simple) > 3 else loop).ravel()]
