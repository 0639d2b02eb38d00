from itertools import permutations

import numpy as np
import pytest

from ml.vision.base import Prompt
from ml.vision.geometry import Grid, ordered_clicks, pixel_window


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
