from dataclasses import dataclass, field

import cv2
import numpy as np
import pytest
import torch

from ml.vision.base import Prompt
from ml.vision.geometry import fit_grid
from ml.vision.outlines import sam
from ml.vision.outlines.methods import DEFAULT_SAM_MODEL, load_outliner
from ml.vision.outlines.sam_weights import load_sam

pytestmark = pytest.mark.weights


@dataclass
class DrawnPicture:
    """Gold on dark green, remembering which windows were read."""

    key: str
    mask: np.ndarray
    reads: list = field(default_factory=list)

    @property
    def size_wh(self):
        return self.mask.shape[::-1]

    def read(self, window_xyxy, max_side):
        self.reads.append(window_xyxy)
        x0, y0, x1, y1 = window_xyxy
        rgb = np.array([(20, 60, 40), (230, 180, 60)], np.uint8)[self.mask[y0:y1, x0:x1]]
        size_wh = fit_grid(window_xyxy, max_side).size_wh
        return cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA)


def iou_of_outline(picture, box_xyxy):
    x0, y0, x1, y1 = box_xyxy
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    prompt = Prompt(box_xyxy, ((x0, y), (x, y0), (x1, y), (x, y1)))
    found, truth = load_outliner("sam").outline(picture, prompt).mask, picture.mask[y0:y1, x0:x1]
    return (found & truth).sum() / (found | truth).sum()


def test_a_ring_keeps_its_hole():
    mask = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 120, 1, thickness=60)
    assert iou_of_outline(DrawnPicture("ring", mask), (50, 50, 351, 351)) > 0.9


def test_small_neighbours_in_a_large_painting_are_outlined_from_one_zoomed_crop():
    mask = np.zeros((6000, 8000), np.uint8)
    for x in (5000, 5100):
        cv2.rectangle(mask, (x - 30, 2990), (x + 29, 3009), 1, -1)
        cv2.rectangle(mask, (x - 10, 2970), (x + 9, 3029), 1, -1)
    picture = DrawnPicture("crosses", mask)
    assert iou_of_outline(picture, (4970, 2970, 5030, 3030)) > 0.85
    assert iou_of_outline(picture, (5070, 2970, 5130, 3030)) > 0.85
    assert len(picture.reads) == 1


def test_an_image_is_encoded_again_only_after_others_have_displaced_it(monkeypatch):
    monkeypatch.setattr(sam, "_CACHED_VIEWS", 1)
    model = load_sam(DEFAULT_SAM_MODEL)
    # The encoder takes seconds, and what it sees does not matter here.
    blank = [torch.zeros(1, depth, side, side) for depth, side in ((32, 256), (64, 128), (256, 64))]
    monkeypatch.setattr(model, "get_image_embeddings", lambda pixels: blank)
    outliner = sam.SamOutliner(model)
    first, second = (DrawnPicture(key, np.eye(40, dtype=np.uint8)) for key in ("first", "second"))
    outliner.outline(first, Prompt((0, 0, 20, 20), None))
    outliner.outline(first, Prompt((20, 20, 40, 40), None))
    assert len(first.reads) == 1
    outliner.outline(second, Prompt((0, 0, 20, 20), None))
    outliner.outline(first, Prompt((0, 0, 20, 20), None))
    assert len(first.reads) == 2
