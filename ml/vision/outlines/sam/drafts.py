"""An outline as it stands between two corrections, and what one correction does to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets import masks
from datasets.masks import Runs
from ml.vision.base import Click, Window
from ml.vision.geometry import Grid, full_size_runs, pixel_window
from ml.vision.outlines.finishing import runs_in_box
from ml.vision.outlines.heads import Scores, chance
from ml.vision.true_masks import runs_on_grid

# A little more than as far again, for a click that is off the middle.
_REACH = 1.5
_NICK_SHARE = 0.08
_NEIGHBOURS = np.ones((3, 3), np.uint8)
# Of the change's area. A smaller gap in it is not worth another click.
_MIN_HOLE_SHARE = 0.02
# Where the cues are in doubt the edge is ragged; this share of the box is enough blur to smooth it.
_BLUR_SHARE = 0.006


@dataclass(frozen=True, eq=False)
class Draft:
    # At full size, so that what no correction reaches stays as it is to the pixel.
    runs: Runs
    size_wh: tuple[int, int]
    grid: Grid
    # The log-odds that each cell is in the region.
    belief: Scores

    @classmethod
    def first(cls, scores: Scores, grid: Grid, size_wh: tuple[int, int]) -> "Draft":
        belief = _smoothed(scores)
        return cls(runs_in_box(belief, grid.window_xyxy, size_wh[1]), size_wh, grid, belief)

    @cached_property
    def covered(self) -> NDArray[np.bool_]:
        return runs_on_grid(self.runs, self.size_wh[1], self.grid)

    def agrees_with(self, click: Click) -> bool:
        pixel = Grid(pixel_window(click.point_xy * 2, self.size_wh), (1, 1))
        return bool(runs_on_grid(self.runs, self.size_wh[1], pixel)[0, 0] == click.is_inside)

    def window_reaching(self, click: Click) -> Window:
        """Its box, grown to hold all of an error whose middle the click marks."""
        (x0, y0, x1, y1), (x, y) = self.grid.window_xyxy, click.point_xy
        room = 0.0
        if click.is_inside and self.covered.any():
            rows, columns = np.nonzero(self.covered)
            across, down = np.subtract((x1, y1), (x0, y0)) / self.grid.size_wh
            room = np.hypot(x0 + (columns + 0.5) * across - x, y0 + (rows + 0.5) * down - y).min()
        room = max(room, x0 - x, x - x1, y0 - y, y - y1)
        left, top, right, bottom = pixel_window((x, y, x, y), self.size_wh, _REACH * room)
        return min(x0, left), min(y0, top), max(x1, right), max(y1, bottom)

    def corrected(self, click: Click, scores: Scores) -> "Draft":
        """`scores` are the log-odds that each cell is on the click's side.

        Only what hangs together with the click changes, and only towards that side: see Chen et
        al., "FocalClick: Towards Practical Interactive Image Segmentation", 2022.
        """
        is_open, (column, row) = self.covered != click.is_inside, self.grid.cells(click.point_xy)[0]
        scores = _smoothed(scores)
        turns = is_open & (scores > 0)
        turns[row, column] = True
        _, parts = cv2.connectedComponents(turns.view(np.uint8))
        turns = _without_pinholes(parts == parts[row, column], is_open)
        # It overlaps the outline's old edge, or a sliver finer than a cell would be left between.
        seam = cv2.dilate(turns.view(np.uint8), _NEIGHBOURS).view(np.bool_) & ~is_open
        sure = np.abs(scores).clip(0.1)
        scores = np.where(turns | seam, sure, -sure)

        height, pixel = self.size_wh[1], pixel_window(click.point_xy * 2, self.size_wh)
        change = masks.union(
            full_size_runs(scores, self.grid.window_xyxy, height),
            full_size_runs(np.ones((1, 1)), pixel, height),
        )
        runs = (masks.union if click.is_inside else masks.difference)(self.runs, change)
        if not len(runs):
            return self._nicked(click)
        belief = np.where(is_open, scores if click.is_inside else -scores, self.belief)
        return Draft(runs, self.size_wh, self.grid, belief)

    def _nicked(self, click: Click) -> "Draft":
        """For a click that would take everything away: it takes only its own surroundings."""
        x0, y0, x1, y1 = self.grid.window_xyxy
        around = pixel_window(click.point_xy * 2, self.size_wh, _NICK_SHARE * min(x1 - x0, y1 - y0))
        x, y = Grid(around, (16, 16)).shares_xy()
        disc = full_size_runs(0.5 - np.hypot(x - 0.5, y - 0.5), around, self.size_wh[1])
        runs = masks.difference(self.runs, disc)
        return replace(self, runs=runs) if len(runs) else self

    def belief_cues(self) -> dict[str, float]:
        """How right it would be if the belief were."""
        likely, covered = chance(self.belief), self.covered
        expected = likely[covered].sum() / (covered.sum() + likely[~covered].sum() + 1e-6)
        unsure = (np.abs(self.belief) < 2).sum() / (covered.sum() + 1)
        return {
            "expected iou": float(expected),
            "expected error": float(np.log(1.01 - expected)),
            "unsure": float(np.tanh(unsure)),
        }


def _smoothed(scores: Scores) -> Scores:
    sigma_y, sigma_x = (_BLUR_SHARE * side for side in scores.shape)
    return np.asarray(cv2.GaussianBlur(scores, (0, 0), sigma_x, sigmaY=sigma_y), np.float32)


def _without_pinholes(turns: NDArray[np.bool_], is_open: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """With the specks that it would cut off from the rest of their side."""
    left = (is_open & ~turns).view(np.uint8)
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(left, connectivity=4)
    is_speck = statistics[:, cv2.CC_STAT_AREA] < _MIN_HOLE_SHARE * turns.sum()
    touched = np.unique(parts[cv2.dilate(turns.view(np.uint8), _NEIGHBOURS) > 0])
    return turns | np.isin(parts, touched[is_speck[touched] & (touched > 0)])
