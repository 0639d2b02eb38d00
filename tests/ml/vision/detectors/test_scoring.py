from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ml.vision.bootstrap import Estimate
from ml.vision.detectors import scoring
from ml.vision.detectors.base import Detection
from ml.vision.detectors.scoring import DetectionScores, score_detections
from ml.vision.examples import Instance
from tests.support.shapes import blank_example

# The last class is detected, but never true.
CLASS_COUNT = 4


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(scoring, "RESAMPLES", 50)


def random_results(seed, image_count=30):
    """Whole numbers and coarse scores, so that overlaps and scores often tie."""
    rng = np.random.default_rng(seed)

    def box():
        x, y, width, height = rng.integers([0, 0, 4, 4], [5, 5, 8, 8]).tolist()
        return x, y, x + width, y + height

    examples, detections = [], []
    for image in range(image_count):
        instances = [Instance(int(rng.integers(3)), box()) for _ in range(rng.integers(7))]
        examples.append(blank_example(*instances, present={image % 5}, absent={image % 7}))
        classes = rng.integers(CLASS_COUNT, size=rng.integers(12) if image else 500).tolist()
        detections.append([Detection(one, box(), round(rng.random(), 1)) for one in classes])
    return examples, detections


def coco_precisions(examples, detections):
    """Thresholds x recall levels x classes, masked where a class has no truth."""

    def dataset(regions_by_image):
        annotations = []
        for image, regions in enumerate(regions_by_image):
            for region in regions:
                x0, y0, x1, y1 = region.box_xyxy
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image,
                        "category_id": region.class_index,
                        "bbox": [x0, y0, x1 - x0, y1 - y0],
                        "area": (x1 - x0) * (y1 - y0),
                        "iscrowd": 0,
                        "score": getattr(region, "score", None),
                    }
                )
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(examples))],
            "categories": [{"id": index} for index in range(CLASS_COUNT)],
            "annotations": annotations,
        }
        coco.createIndex()
        return coco

    evaluation = COCOeval(dataset(one.instances for one in examples), dataset(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    return np.ma.masked_less(evaluation.eval["precision"][..., 0, -1], 0)


def score(examples, detections, seed=0):
    return score_detections(examples, detections, class_count=CLASS_COUNT, seed=seed)


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_those_of_pycocotools(seed):
    examples, detections = random_results(seed)
    scores, expected = score(examples, detections), coco_precisions(examples, detections)
    assert scores.ap50.value == pytest.approx(expected[0].mean())
    assert scores.ap.value == pytest.approx(expected.mean())
    assert scores.ap50_by_class == pytest.approx([*expected[0].mean(axis=0)[:3], None])


def test_settled_scores_leave_out_the_classes_that_nobody_was_asked_about():
    examples, detections = random_results(0)
    settled = []
    for example, found in zip(examples, detections, strict=True):
        known = example.present | example.absent | {one.class_index for one in example.instances}
        settled.append([one for one in found if one.class_index in known])
    scores, expected = score(examples, detections), coco_precisions(examples, settled)
    assert scores.settled_ap50.value == pytest.approx(expected[0].mean())
    assert scores.settled_ap.value == pytest.approx(expected.mean())
    assert scores.settled_ap50.value > scores.ap50.value


def test_an_interval_is_that_of_scoring_each_resample_afresh(monkeypatch):
    monkeypatch.setattr(scoring, "RESAMPLES", 10)
    examples, detections = random_results(0, image_count=12)
    rng = np.random.default_rng(0)
    detections = [[replace(one, score=rng.random()) for one in found[:20]] for found in detections]
    afresh = [
        coco_precisions([examples[i] for i in draw], [detections[i] for i in draw])[0].mean()
        for draw in np.random.default_rng(7).integers(12, size=(10, 12))
    ]
    ap50 = score(examples, detections, seed=7).ap50
    assert [ap50.low, ap50.high] == pytest.approx(np.percentile(afresh, [2.5, 97.5]))


def test_finding_nothing_scores_zero():
    examples = [blank_example(Instance(0, (0, 0, 5, 5))), blank_example()]
    assert score(examples, [[], []]).ap50 == Estimate(0, 0, 0)


@pytest.mark.parametrize("image_count", [0, 2])
def test_with_no_truth_there_is_no_score(image_count):
    found = [Detection(0, (0, 0, 5, 5), 0.9)]
    scores = score([blank_example()] * image_count, [found] * image_count)
    assert scores == DetectionScores(None, None, None, None, (None,) * CLASS_COUNT)
