"""Checks a segmentation from a file or a browser."""

from typing import Any

import cv2
import numpy as np

from datasets.masks.runs import (
    Segmentation,
    decompress,
    rle_of,
    runs_from_counts,
    segmentation_area,
    union,
)

# pycocotools takes about 80 bytes for each pixel of a polygon's perimeter, unchecked.
_MAX_PERIMETER_PX = 2_000_000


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
        counts = decompress(counts)
    if not isinstance(counts, list) or any(type(count) is not int for count in counts):
        raise ValueError("The RLE's counts must be a string or a list of whole numbers.")
    if any(count < 0 for count in counts):
        raise ValueError("The RLE has a negative count.")
    if sum(counts) != width * height:
        raise ValueError(f"The RLE's counts do not add up to the {width * height:,} image pixels.")
    return rle_of(union(runs_from_counts(counts)), size_wh)
