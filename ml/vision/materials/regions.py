"""What a map can add to a dataset: regions that nobody has marked, and evidence of presence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.masks import MaskPatch, Segmentation, encode_patch, segmentation_box_xyxy
from ml.vision.geometry import Grid, pixel_window
from ml.vision.materials.base import MIN_CONFIDENCE, ClassMap, pixel_grid, tile_windows
from ml.vision.true_masks import mask_on_grid

Box: TypeAlias = tuple[float, float, float, float]

# Of the picture: 55 x 55 pixels of a 640 x 480 photograph.
MIN_AREA_SHARE = 0.01
# In cells of the map. A rim this thin around a human outline is that same region, not a new one.
_THINNEST = np.ones((5, 5), np.uint8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class MapRegion:
    """In the full-size picture. `score` is its class's mean probability."""

    class_index: int
    box_xyxy: Box
    score: float
    segmentation: Segmentation


def confident_regions(class_map: ClassMap, known: Sequence[Segmentation | Box]) -> list[MapRegion]:
    """Connected areas of one confident class, clear of what is `known`, the surest first.

    A box in `known` is a tuple, as a list is polygons.
    """
    grid = class_map.grid(class_map.size_wh)
    is_free = ~_covered(known, grid)
    winners = class_map.probabilities.argmax(axis=0)
    confidence = class_map.probabilities.max(axis=0).astype(np.float32)
    is_open = is_free & (confidence >= MIN_CONFIDENCE)
    regions = []
    for class_index in np.unique(winners[is_open]).tolist():
        for area in _areas(is_open & (winners == class_index)):
            segmentation = encode_patch(_enlarge(area, grid), class_map.size_wh)
            box_xyxy = segmentation_box_xyxy(segmentation, class_map.size_wh)
            score = float(confidence[area].mean())
            regions.append(MapRegion(class_index, box_xyxy, score, segmentation))
    return sorted(regions, key=lambda region: -region.score)


def strongest_evidence(class_map: ClassMap) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each class: the share of the picture where it is confident, and its peak probability.

    A large share speaks against a label of absent, and a low peak against one of present.
    """
    probabilities = class_map.probabilities
    shares = (probabilities >= MIN_CONFIDENCE).mean(axis=(1, 2))
    return shares, probabilities.max(axis=(1, 2)).astype(np.float64)


def _covered(known: Sequence[Segmentation | Box], grid: Grid) -> NDArray[np.bool_]:
    """With a cell to spare, since the map's cells are coarser than the outlines."""
    covered = np.zeros(grid.size_wh[::-1], np.bool_)
    for shape in known:
        if isinstance(shape, tuple):
            left, top, right, bottom = grid.locate(shape).ravel().tolist()
            x0, y0, x1, y1 = pixel_window((left, top, right, bottom), grid.size_wh)
            covered[y0:y1, x0:x1] = True
        else:
            covered |= mask_on_grid(shape, grid.window_xyxy[2:], grid)
    return cv2.dilate(covered.view(np.uint8), _NEIGHBOURS) > 0


def _areas(mask: NDArray[np.bool_]) -> Iterator[NDArray[np.bool_]]:
    solid = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _THINNEST)
    count, parts, statistics, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    for part in range(1, count):
        if statistics[part, cv2.CC_STAT_AREA] >= MIN_AREA_SHARE * mask.size:
            yield parts == part


def _enlarge(area: NDArray[np.bool_], grid: Grid) -> MaskPatch:
    """A byte for each pixel of its box. Blurring first spares a huge picture the cells' steps."""
    x, y, columns, rows = cv2.boundingRect(area.view(np.uint8))
    size_wh = grid.window_xyxy[2:]
    scale_x, scale_y = np.divide(size_wh, grid.size_wh).tolist()
    left, top, right, bottom = pixel_window(
        (x * scale_x, y * scale_y, (x + columns) * scale_x, (y + rows) * scale_y), size_wh
    )
    smooth = cv2.GaussianBlur(area.astype(np.float32), (3, 3), 0)
    mask = np.empty((bottom - top, right - left), np.bool_)
    for x0, y0, x1, y1 in tile_windows((right - left, bottom - top)):
        tile = pixel_grid((left + x0, top + y0, left + x1, top + y1))
        mask[y0:y1, x0:x1] = grid.resample(smooth, tile) > 0.5
    return MaskPatch(mask, (left, top))
