"""How much each cell of a box looks like a point or an area, by DINOv2's patches."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.vision.geometry import Grid
from ml.vision.outlines.heads import Scores
from ml.vision.outlines.sam.networks import PATCHES_A_SIDE, Encoding

# A patch's vote falls by a factor of e for this much less similarity.
_VOTE_SOFTNESS = 0.12
# What lies outside the box counts for less by a factor of e over this share of the view.
_OUTSIDE_REACH = 0.12
_SAMPLES_A_SIDE = 64


class Likeness:
    """Each answer is on the grid, from -1 to 1; and 0 everywhere if the encoding has no patches."""

    def __init__(self, encoding: Encoding, grid: Grid) -> None:
        self._grid, self._patch_grid = grid, encoding.patch_grid
        self._patches = encoding.patches.astype(np.float32)
        self.is_known = bool(self._patches.any())

    def to_point(self, point_xy: tuple[float, float]) -> Scores:
        return self._to_vector(self._patches[self._numbers(np.array(point_xy))[0]])

    def to_area(self, shares: NDArray[Any]) -> Scores:
        return self._to_mean(self._weights(shares))

    def to_outside(self) -> Scores:
        return self._to_mean(self._outside)

    def vote(self, shares: NDArray[Any]) -> Scores:
        """Whether the parts of the box that are most like each cell are in that area."""
        return self._vote(self._weights(shares), self._weights(1.0 - shares))

    def vote_for_outside(self) -> Scores:
        return self._vote(self._outside, self._weights(np.ones((1, 1))))

    def _to_vector(self, vector: Scores) -> Scores:
        return self._on_grid(self._patches @ vector)

    def _to_mean(self, weights: Scores) -> Scores:
        return self._to_vector(weights @ self._patches / (weights.sum() + 1e-6))

    def _vote(self, ayes: Scores, noes: Scores) -> Scores:
        aye, no = self._kinship @ ayes, self._kinship @ noes
        return self._on_grid((aye - no) / (aye + no + 1e-12) * self.is_known)

    @cached_property
    def _kinship(self) -> Scores:
        similarity = self._patches @ self._patches.T
        return np.exp((similarity - 1) / _VOTE_SOFTNESS)

    @cached_property
    def _outside(self) -> Scores:
        (x, y), side = self._patch_grid.shares_xy(), PATCHES_A_SIDE
        (x0, y0), (x1, y1) = self._patch_grid.locate(self._grid.window_xyxy) / side
        away = np.hypot(np.maximum(x0 - x, x - x1).clip(0), np.maximum(y0 - y, y - y1).clip(0))
        weights = (away > 0.5 / side) * np.exp(-away / _OUTSIDE_REACH)
        return np.asarray(weights.ravel(), np.float32)

    def _weights(self, shares: NDArray[Any]) -> Scores:
        """How much of each patch an area covers, given how much of each cell it does."""
        samples = Grid(self._grid.window_xyxy, (_SAMPLES_A_SIDE, _SAMPLES_A_SIDE))
        values = cv2.resize(
            shares.astype(np.float32), samples.size_wh, interpolation=cv2.INTER_AREA
        )
        (x0, y0, x1, y1), (x, y) = samples.window_xyxy, samples.shares_xy()
        points_xy = np.stack(np.broadcast_arrays(x0 + x * (x1 - x0), y0 + y * (y1 - y0)), axis=-1)
        sums = np.bincount(self._numbers(points_xy), values.ravel(), PATCHES_A_SIDE**2)
        near, far = self._patch_grid.locate(samples.window_xyxy)
        return np.asarray(sums * np.prod(far - near) / values.size, np.float32)

    def _numbers(self, points_xy: NDArray[Any]) -> NDArray[np.int32]:
        columns, rows = self._patch_grid.cells(points_xy).T
        return np.asarray(rows * PATCHES_A_SIDE + columns)

    def _on_grid(self, values: NDArray[Any]) -> Scores:
        return self._patch_grid.resample(values.reshape(PATCHES_A_SIDE, -1), self._grid)
