import tracemalloc
from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from ml.vision.base import Prompt
from ml.vision.examples import Example, Instance
from ml.vision.geometry import Grid
from ml.vision.outlines.scoring import SegmentScore, score_outlines, summarise
from ml.vision.true_masks import extreme_pixels_xy, mask_on_grid
from tests.support.outlines import filled_box

BOX = (10, 10, 30, 30)
SQUARE = [[10, 10, 30, 10, 30, 30, 10, 30]]
THREE_QUARTERS = [[10, 10, 20, 10, 20, 20, 30, 20, 30, 30, 10, 30]]


class BoxFiller:
    def __init__(self):
        self.prompts = []

    def outline(self, picture, prompt):
        self.prompts.append(prompt)
        return filled_box(picture, prompt)


def example(key, *instances, size_wh=(64, 48)):
    return Example(SimpleNamespace(key=key, size_wh=size_wh), instances)


def as_rle(mask):
    rle = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def test_means_are_per_segment_and_per_class():
    square, notched = Instance(0, BOX, None, SQUARE), Instance(2, BOX, None, THREE_QUARTERS)
    examples = [example("a", square, square, Instance(1, BOX)), example("b", square, notched)]
    reports = []
    scores = score_outlines(
        BoxFiller(), examples, class_count=4, seed=0, progress=lambda *it: reports.append(it)
    )
    assert (scores.mean_iou.value, scores.class_mean_iou) == (3.75 / 4, 1.75 / 2)
    assert scores.iou_by_class == (1, None, 0.75, None)
    assert scores.segment_count == 4
    assert reports[-1] == ("Scoring", 4, 4)


def test_the_prompt_is_the_instances_own_clicks_or_else_its_extreme_pixels():
    clicked = Prompt((9, 9, 31, 31), ((9, 12), (14, 9), (31, 25), (20, 31)))
    instances = (
        Instance(0, clicked.box_xyxy, clicked.extreme_points_xy, SQUARE),
        Instance(0, (0, 0, 64, 48), None, THREE_QUARTERS),
    )
    outliner = BoxFiller()
    score_outlines(outliner, [example("a", *instances)], class_count=1, seed=0)
    assert outliner.prompts == [clicked, Prompt(BOX, ((10, 20), (15, 10), (29, 25), (20, 29)))]


def test_the_interval_does_not_narrow_with_more_segments_of_the_same_pictures():
    results = [SegmentScore(str(index), 0, index / 29) for index in range(30)]
    value, low, high = astuple(summarise(results, class_count=1, seed=0).mean_iou)
    assert (low, high) == pytest.approx((0.393, 0.607), abs=0.01)
    repeated = summarise(results * 20, class_count=1, seed=0)
    assert astuple(repeated.mean_iou) == pytest.approx((value, low, high))


def test_nothing_to_score_is_refused():
    with pytest.raises(ValueError, match="no outlines"):
        score_outlines(BoxFiller(), [example("a", Instance(0, BOX))], class_count=1, seed=0)


def test_a_huge_picture_is_scored_without_a_mask_of_its_size():
    huge = example("a", Instance(0, BOX, None, THREE_QUARTERS), size_wh=(10_000, 10_000))
    tracemalloc.start()
    scores = score_outlines(BoxFiller(), [huge], class_count=1, seed=0)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores.mean_iou.value == 0.75
    assert peak_bytes < 10_000_000


@pytest.mark.parametrize("density", [0.02, 0.5, 1])
def test_runs_give_the_same_answers_as_the_drawn_mask(density):
    mask = np.random.default_rng(0).random((30, 45)) < density
    sampled = mask_on_grid(as_rle(mask), (45, 30), Grid((6, 3, 42, 30), (12, 54)))
    assert np.array_equal(sampled, mask[3:30, 7:42:3].repeat(2, axis=0))

    pixels_xy, expected = np.argwhere(mask)[:, ::-1], []
    for pick, axis in ((np.min, 0), (np.min, 1), (np.max, 0), (np.max, 1)):
        tied = pixels_xy[pixels_xy[:, axis] == pick(pixels_xy[:, axis])]
        expected.append(tied[len(tied) // 2])
    assert np.array_equal(extreme_pixels_xy(as_rle(mask), (45, 30)), expected)
