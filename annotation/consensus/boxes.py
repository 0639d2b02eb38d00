"""Compares and merges the boxes that people draw round instances.

Merging is average-linkage clustering (Sokal and Michener, "A Statistical Method for Evaluating
Systematic Relationships", 1958) on IoU, in which one worker's boxes are never linked: whoever drew
two boxes saw two instances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import median

import numpy as np
from numpy.typing import NDArray

from datasets.geometry import box_around

# Left, top, right, bottom.
Box = Sequence[float]
Point = Sequence[float]

# Two boxes that each overlap an instance by 0.5 often overlap each other by less.
MERGE_IOU = 0.3


@dataclass(frozen=True)
class MergedBox:
    box_xyxy: tuple[float, float, float, float]
    # (worker index, box index), in order of worker.
    members: tuple[tuple[int, int], ...]

    @property
    def support(self) -> int:
        """How many workers drew it."""
        return len(self.members)


def match_boxes(
    drawn: Sequence[Box], gold: Sequence[Box], min_iou: float
) -> list[tuple[int, int, float]]:
    """(drawn index, gold index, IoU), one to one, in order of drawn index.

    The closest pairs are taken first. Boxes that do not overlap never match.
    """
    ious = _ious(drawn, gold)
    matches = []
    while ious.any() and ious.max() >= min_iou:
        row, column = divmod(int(ious.argmax()), len(gold))
        matches.append((row, column, float(ious[row, column])))
        ious[row, :] = ious[:, column] = 0
    return sorted(matches)


def merge_boxes(
    boxes_by_worker: Sequence[Sequence[Box]], min_iou: float = MERGE_IOU
) -> list[MergedBox]:
    """One box for each instance, with the median of its members' edges, from left to right."""
    # Sorted, so that ties do not depend on who answered first.
    drawn = sorted(
        (tuple(box), worker, index)
        for worker, boxes in enumerate(boxes_by_worker)
        for index, box in enumerate(boxes)
    )
    boxes = [box for box, _, _ in drawn]
    workers = np.array([worker for _, worker, _ in drawn])
    groups = {index: [index] for index in range(len(drawn))}
    # Minus infinity survives averaging, so groups that share a worker stay apart too.
    links = np.where(workers[:, None] == workers, -np.inf, _ious(boxes, boxes))
    while links.size and links.max() >= min_iou:
        kept, absorbed = divmod(int(links.argmax()), len(drawn))
        sizes = [len(groups[kept]), len(groups[absorbed])]
        links[kept, :] = links[:, kept] = np.average(links[[kept, absorbed]], 0, sizes)
        links[absorbed, :] = links[:, absorbed] = -np.inf
        groups[kept] += groups.pop(absorbed)

    merged = [
        MergedBox(
            _median_box([boxes[index] for index in group]),
            tuple(sorted(drawn[index][1:] for index in group)),
        )
        for group in groups.values()
    ]
    return sorted(merged, key=lambda box: (box.box_xyxy, box.members))


def merge_extreme_points(members: Sequence[Sequence[Point]]) -> list[list[float]]:
    """The left, top, right and bottom [x, y], from each member's four clicks in any order.

    Their extent is exactly the box that `merge_boxes` makes of the members' extents.
    """
    by_side = [_in_side_order(points) for points in members]
    if len(members) == 1:
        return [list(point) for point in by_side[0]]
    box = _median_box([box_around(points) for points in members])
    merged = []
    for side, clicks in enumerate(zip(*by_side, strict=True)):
        across, along = side % 2, 1 - side % 2
        # A real click, not a mean: halfway between two table legs there is no table.
        click = min(clicks, key=lambda point: (abs(point[across] - box[side]), tuple(point)))
        point = [box[side], box[side]]
        point[along] = min(max(click[along], box[along]), box[along + 2])
        merged.append(point)
    return merged


def _in_side_order(points: Sequence[Point]) -> Sequence[Point]:
    box = box_around(points)
    return min(
        permutations(sorted(tuple(point) for point in points)),
        key=lambda order: sum(abs(point[side % 2] - box[side]) for side, point in enumerate(order)),
    )


def _median_box(boxes: Sequence[Box]) -> tuple[float, float, float, float]:
    left, top, right, bottom = map(median, zip(*boxes, strict=True))
    return left, top, right, bottom


def _ious(rows: Sequence[Box], columns: Sequence[Box]) -> NDArray[np.float64]:
    a = np.array(rows, dtype=float).reshape(-1, 1, 4)
    b = np.array(columns, dtype=float).reshape(1, -1, 4)
    shared = _areas(np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:]))
    union = _areas(a[..., :2], a[..., 2:]) + _areas(b[..., :2], b[..., 2:]) - shared
    return np.asarray(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0))


def _areas(starts_xy: NDArray[np.float64], ends_xy: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.maximum(ends_xy - starts_xy, 0).prod(axis=-1))
