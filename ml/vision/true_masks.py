"""What training and scoring ask of a stored outline, answered without drawing it at full size."""

import numpy as np
from numpy.typing import NDArray

from datasets.masks import Runs, Segmentation, column_spans, runs_iou, runs_of
from ml.vision.geometry import Grid


def mask_on_grid(
    segmentation: Segmentation, size_wh: tuple[int, int], grid: Grid
) -> NDArray[np.bool_]:
    """Whether the outline covers the centre of each cell, as rows x columns."""
    return runs_on_grid(runs_of(segmentation, size_wh), size_wh[1], grid)


def runs_on_grid(runs: Runs, image_height: int, grid: Grid) -> NDArray[np.bool_]:
    (x0, y0, x1, y1), (columns, rows) = grid.window_xyxy, grid.size_wh
    x = (x0 + (np.arange(columns) + 0.5) * (x1 - x0) / columns).astype(np.int64)
    y = (y0 + (np.arange(rows) + 0.5) * (y1 - y0) / rows).astype(np.int64)
    pixel_numbers = x[:, None] * image_height + y
    run_ends_passed = runs.ravel().searchsorted(pixel_numbers, "right")
    return np.ascontiguousarray(run_ends_passed.T % 2 == 1)


def extreme_pixels_xy(segmentation: Segmentation, size_wh: tuple[int, int]) -> NDArray[np.int64]:
    """The left, top, right and bottom pixels; the median one where several tie."""
    x, top, bottom = column_spans(runs_of(segmentation, size_wh), size_wh[1])

    def rows_in(column: int) -> NDArray[np.int64]:
        return np.concatenate(list(map(np.arange, top[x == column], bottom[x == column])))

    def median(tied: NDArray[np.int64]) -> int:
        return int(tied[len(tied) // 2])

    return np.array(
        [
            (x.min(), median(rows_in(x.min()))),
            (median(x[top == top.min()]), top.min()),
            (x.max(), median(rows_in(x.max()))),
            (median(x[bottom == bottom.max()]), bottom.max() - 1),
        ]
    )


def mask_iou(first: Segmentation, second: Segmentation, size_wh: tuple[int, int]) -> float:
    return runs_iou(runs_of(first, size_wh), runs_of(second, size_wh))
