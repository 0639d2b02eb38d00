from itertools import permutations

import cv2
import numpy as np
import pytest

from ml.vision.base import Prompt
from ml.vision.geometry import Grid, full_size_runs, ordered_clicks, pixel_window
from ml.vision.true_masks import runs_on_grid


@pytest.mark.parametrize(
    ("box_xyxy", "window_xyxy"),
    [
        ((3, 1, 6, 2), (3, 1, 6, 2)),
        ((3.9, 1.1, 5.1, 1.2), (3, 1, 6, 2)),
        ((-4, -4, 99, 99), (0, 0, 10, 8)),
        ((4, 4, 4, 4), (4, 4, 5, 5)),
        ((10, 8, 10, 8), (9, 7, 10, 8)),
    ],
)
def test_a_box_is_rounded_outwards_to_at_least_one_pixel_of_the_image(box_xyxy, window_xyxy):
    assert pixel_window(box_xyxy, (10, 8)) == window_xyxy


@pytest.mark.parametrize(
    ("pixels_xy", "expected"),
    [
        (((0, 4), (3, 0), (9, 2), (5, 7)), [[0, 4], [3, 0], [10, 2], [5, 8]]),
        (((0, 0), (4, 0), (9, 3), (9, 7)), [[0, 0], [4, 0], [10, 3], [9, 8]]),
    ],
    ids=["one a side", "two in corners"],
)
def test_clicks_in_any_order_are_put_on_the_left_top_right_and_bottom(pixels_xy, expected):
    for clicks_xy in permutations(pixels_xy):
        assert ordered_clicks(Prompt((0, 0, 10, 8), clicks_xy), (0, 0, 10, 8)).tolist() == expected


def test_resampling_reads_values_at_cell_centres():
    centres_x = np.tile(np.arange(102, 140, 4, dtype=np.float32), (5, 1))
    values = Grid((100, 0, 140, 20), (10, 5)).resample(centres_x, Grid((110, 4, 114, 5), (4, 1)))
    assert values[0] == pytest.approx([110.5, 111.5, 112.5, 113.5])


@pytest.mark.parametrize("cells", [(1, 1), (1, 7), (9, 5), (70, 50), (200, 300)])
def test_runs_are_those_of_the_scores_enlarged_to_full_size(cells):
    scores = np.random.default_rng(1).normal(0.3, 1, cells).astype(np.float32)
    runs = full_size_runs(scores, (10, 20, 60, 90), 90)
    expected = np.zeros((90, 70), bool)
    expected[20:90, 10:60] = cv2.resize(scores, (50, 70)) > 0
    assert np.array_equal(runs_on_grid(runs, 90, Grid((0, 0, 70, 90), (70, 90))), expected)
