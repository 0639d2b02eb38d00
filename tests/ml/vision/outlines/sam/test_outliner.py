from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest

from datasets import masks
from ml.vision.base import Click, Prompt, WeightsUnavailable
from ml.vision.geometry import fit_grid
from ml.vision.outlines.methods import DEFAULT_SAM_MODEL, load_outliner
from ml.vision.outlines.sam import networks
from ml.vision.outlines.sam.outliner import SamOutliner
from tests.support.outlines import mask_of, outlined
from tests.support.pictures import extreme_points, iou

pytestmark = pytest.mark.weights


@dataclass
class DrawnPicture:
    """Gold and blue on dark green, remembering which windows were read."""

    key: str
    mask: np.ndarray
    reads: list = field(default_factory=list)

    @property
    def size_wh(self):
        return self.mask.shape[::-1]

    def read(self, window_xyxy, max_side):
        self.reads.append(window_xyxy)
        x0, y0, x1, y1 = window_xyxy
        rgb = np.array([(20, 60, 40), (230, 180, 60), (60, 80, 220)], np.uint8)[
            self.mask[y0:y1, x0:x1]
        ]
        size_wh = fit_grid(window_xyxy, max_side).size_wh
        return cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA)


def prompt_for(box_xyxy, *corrections):
    return replace(
        Prompt.from_stored(box_xyxy, extreme_points(box_xyxy), []), corrections=corrections
    )


def iou_of_outline(picture, box_xyxy):
    x0, y0, x1, y1 = box_xyxy
    found = load_outliner("sam").outline(picture, prompt_for(box_xyxy)).segmentation
    return iou(mask_of(found, picture.size_wh, box_xyxy), picture.mask[y0:y1, x0:x1])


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


PLATE_BOX = (50, 50, 351, 351)
GEMS_XY = [(140, 200), (260, 200)]


@pytest.fixture(scope="module")
def plate():
    """A gold plate with two blue gems on it, which may or may not be meant."""
    mask = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 150, 1, -1)
    for centre in GEMS_XY:
        cv2.circle(mask, centre, 35, 2, -1)
    return DrawnPicture("plate", mask)


def as_segmentation(mask):
    return masks.rle_of(masks.patch_runs(masks.MaskPatch(mask, (0, 0)), 400), (400, 400))


def mended(picture, base, box_xyxy, *corrections):
    prompt = Prompt(box_xyxy, None, corrections)
    drawing = load_outliner("sam").outline(picture, prompt, as_segmentation(base))
    return mask_of(drawing.segmentation, picture.size_wh)


def left_gem(plate):
    return (plate.mask == 2) & (np.arange(400) < 200)


def test_a_click_takes_away_the_gem_that_it_is_on_and_not_the_other(plate):
    found = mended(plate, plate.mask > 0, PLATE_BOX, Click(GEMS_XY[0], False))
    assert iou((plate.mask > 0) & ~found, left_gem(plate)) > 0.85


def test_a_click_adds_the_gem_and_leaves_the_rest_to_the_pixel(plate):
    # Finer than the model's grid, as a careful person's outline can be.
    base = plate.mask == 1
    base[300:330:2, 150:250] = False
    found = mended(plate, base, PLATE_BOX, Click(GEMS_XY[0], True))
    assert found[left_gem(plate)].all()
    assert np.array_equal(found[250:], base[250:])
    assert np.array_equal(found[:, 200:], base[:, 200:])


def test_a_click_outside_the_box_adds_what_the_box_cut_off(plate):
    whole = plate.mask > 0
    found = mended(
        plate, whole & (np.arange(400) < 300), (50, 50, 300, 351), Click((325, 200), True)
    )
    assert iou(found, whole) > 0.98


def test_each_correction_is_obeyed_and_works_only_one_way(plate):
    outliner, clicks = load_outliner("sam"), []
    before = outlined(outliner, plate, prompt_for(PLATE_BOX))
    for x, y in np.random.default_rng(0).integers(50, 351, (6, 2)).tolist():
        clicks.append(Click((x + 0.5, y + 0.5), not before[y, x]))
        draft = outliner.draft(plate, prompt_for(PLATE_BOX, *clicks))
        after = mask_of(masks.rle_of(draft.runs, plate.size_wh), plate.size_wh)
        assert after[y, x] != before[y, x]
        if len(clicks) > 1:
            assert (after[after != before] == after[y, x]).all()
        before = after


def test_a_correction_that_is_already_met_changes_nothing(plate):
    plain, told = prompt_for(PLATE_BOX), prompt_for(PLATE_BOX, Click((200, 100), True))
    assert np.array_equal(*(outlined(load_outliner("sam"), plate, it) for it in (plain, told)))


def test_an_outline_is_the_same_whether_its_corrections_came_singly_or_together(plate):
    clicks, usual = [Click((60, 60), True), Click((200, 300), False)], load_outliner("sam")
    singly = [usual.outline(plate, prompt_for(PLATE_BOX, *clicks[:count])) for count in range(3)]
    fresh = SamOutliner(usual.networks)
    fresh.encodings = usual.encodings
    assert fresh.outline(plate, prompt_for(PLATE_BOX, *clicks)) == singly[2] != singly[1]


def test_it_does_without_dinov2_on_a_machine_that_cannot_get_it(plate, monkeypatch, caplog):
    def unreachable(*arguments):
        raise WeightsUnavailable("Could not load DINOv2.")

    monkeypatch.setattr(networks, "PatchFeatures", unreachable)
    found = outlined(SamOutliner.load(DEFAULT_SAM_MODEL), plate, prompt_for(PLATE_BOX))
    assert iou(found | (plate.mask == 2), plate.mask > 0) > 0.97
    assert "Could not load DINOv2" in caplog.text


def test_an_image_is_encoded_again_only_after_others_have_displaced_it(plate, monkeypatch):
    # The encoder takes seconds, and what it sees does not matter here.
    usual, encoded, view = load_outliner("sam"), [], (0, 0, 400, 400)
    encoding = usual.encode(plate, view)
    monkeypatch.setattr(usual.networks, "encode", lambda it, _: encoded.append(it.key) or encoding)
    outliner = SamOutliner(usual.networks, views=2)
    for key in "abacab":
        outliner.encode(replace(plate, key=key), view)
    assert encoded == list("abcb")
