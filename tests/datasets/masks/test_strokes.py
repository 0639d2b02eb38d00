import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from datasets.geometry import box_around
from datasets.masks import segmentation_box_xyxy
from datasets.masks.strokes import Stroke, apply_strokes, extreme_points_of
from tests.support.pictures import iou

WIDTH, HEIGHT = 24, 16


def span(limit):
    return st.lists(st.integers(0, limit), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.lists(st.tuples(span(WIDTH), span(HEIGHT), st.booleans()), min_size=1, max_size=6))
def test_strokes_do_what_painting_the_pixels_would(rectangles):
    painted, strokes = np.zeros((HEIGHT, WIDTH), bool), []
    for (x0, x1), (y0, y1), cuts in rectangles:
        painted[y0:y1, x0:x1] = not cuts
        strokes.append(Stroke([x0, y0, x1, y0, x1, y1, x0, y1], cuts))
    if not painted.any():
        with pytest.raises(ValueError, match="Nothing is left"):
            apply_strokes([], strokes, (WIDTH, HEIGHT))
        return

    made = apply_strokes([], strokes, (WIDTH, HEIGHT))
    rle = (
        made
        if isinstance(made, dict)
        else coco_mask.merge(coco_mask.frPyObjects(made, HEIGHT, WIDTH))
    )
    assert iou(coco_mask.decode(rle), painted) >= 0.995
    points = extreme_points_of(made, (WIDTH, HEIGHT))
    assert box_around(points) == segmentation_box_xyxy(made, (WIDTH, HEIGHT))
