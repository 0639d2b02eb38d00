"""Boxes, clicks and masks on their way between the image and a method's working grid."""

import math
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from datasets.masks import Runs, union
from ml.vision.base import Prompt, Window


@dataclass(frozen=True)
class Grid:
    """A window of the image, divided into `size_wh` cells."""

    window_xyxy: Window
    size_wh: tuple[int, int]

    def locate(self, points_xy: ArrayLike) -> NDArray[np.float64]:
        """Image points, or a box, as N x 2 continuous grid coordinates."""
        near, far = np.array(self.window_xyxy, np.float64).reshape(2, 2)
        located: NDArray[np.float64] = (np.reshape(points_xy, (-1, 2)) - near) / (far - near)
        return located * np.array(self.size_wh, np.float64)

    def cells(self, points_xy: ArrayLike) -> NDArray[np.int32]:
        """The (column, row) of the cell nearest to each image point."""
        cells = np.clip(self.locate(points_xy), 0, np.subtract(self.size_wh, 1))
        return np.asarray(cells, np.int32)

    def shares_xy(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The cells' centres from 0 to 1, as a row of x and a column of y."""
        x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in self.size_wh)
        return x[None, :], y[:, None]

    def resample(
        self, values: NDArray[Any], onto: "Grid", beyond: float | None = None
    ) -> NDArray[Any]:
        """This grid's values, interpolated at the centres of another grid's cells.

        Outside this grid they are `beyond`, or else those of its edge.
        """
        near, far = self.locate(onto.window_xyxy)
        step = (far - near) / onto.size_wh
        transform = np.column_stack([np.diag(step), near + step / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
        return cv2.warpAffine(
            values,
            transform,
            onto.size_wh,
            flags=flags,
            borderMode=border,
            borderValue=[beyond or 0],
        )


def fit_grid(window_xyxy: Window, max_side: int) -> Grid:
    """One cell for each pixel, or fewer where a side would exceed `max_side`."""
    x0, y0, x1, y1 = window_xyxy
    scale = min(1.0, max_side / max(x1 - x0, y1 - y0))
    return Grid(window_xyxy, (max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))))


def pixel_window(
    box_xyxy: tuple[float, float, float, float], size_wh: tuple[int, int], margin_px: float = 0
) -> Window:
    """The box and its margin, rounded outwards and kept in the image; at least one pixel."""
    width, height = size_wh
    x0 = min(max(math.floor(box_xyxy[0] - margin_px), 0), width - 1)
    y0 = min(max(math.floor(box_xyxy[1] - margin_px), 0), height - 1)
    x1 = min(max(math.ceil(box_xyxy[2] + margin_px), x0 + 1), width)
    y1 = min(max(math.ceil(box_xyxy[3] + margin_px), y0 + 1), height)
    return x0, y0, x1, y1


def ordered_clicks(prompt: Prompt, box_xyxy: Window) -> NDArray[np.float64] | None:
    """The left, top, right and bottom clicks, each moved onto its side of the box.

    Moving them makes pixel indices and continuous coordinates mean the same.
    """
    if not prompt.extreme_points_xy:
        return None
    clicks: NDArray[np.float64] = np.array(sorted(prompt.extreme_points_xy), np.float64)
    clicks = clicks.clip(box_xyxy[:2], box_xyxy[2:])
    sides, axes = [0, 1, 2, 3], [0, 1, 0, 1]
    # A click in a corner is extreme for two sides, so the sides are shared out together.
    order = min(
        permutations(sides), key=lambda order: np.abs(clicks[list(order), axes] - box_xyxy).sum()
    )
    clicks = clicks[list(order)]
    clicks[sides, axes] = box_xyxy
    return clicks


def full_size_runs(scores: NDArray[Any], window_xyxy: Window, image_height: int) -> Runs:
    """The pixels where scores, given on any grid over the window, are positive.

    The edge is where they cross zero between cells. That keeps it smooth, and needs no mask at
    full size, which for a scan would take longer than the model does.
    """
    x0, y0, x1, y1 = window_xyxy
    rows = len(scores)
    columns = cv2.resize(np.ascontiguousarray(scores.T, np.float32), (rows, x1 - x0))
    x, row = np.nonzero(np.diff(columns > 0, prepend=False, append=False))
    above, below = columns[x, (row - 1).clip(0)], columns[x, row.clip(max=rows - 1)]
    is_between = (row > 0) & (row < rows)
    share = np.divide(above, above - below, out=np.full(len(x), 0.5), where=is_between)
    y = np.rint((row - 0.5 + share) * (y1 - y0) / rows).astype(np.int64)
    runs = ((x0 + x) * image_height + y0 + y).reshape(-1, 2)
    return union(runs[runs[:, 1] > runs[:, 0]])


def depth_between_clicks(grid: Grid, clicks_xy: NDArray[np.float64]) -> NDArray[np.float32]:
    """Each cell's signed distance into the clicks' quadrilateral, in a box of side 1."""
    x, y = grid.shares_xy()
    corners = (grid.locate(clicks_xy) / grid.size_wh).astype(np.float32)
    depth = np.ones(grid.size_wh[::-1], np.float32)
    for start, (dx, dy) in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        if length := np.hypot(dx, dy):
            depth = np.minimum(depth, (dx * (y - start[1]) - dy * (x - start[0])) / length)
    return depth
