"""The contract that every outline method keeps."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import coffee

from ml.data.pictures import FilePicture
from ml.vision.base import Prompt
from ml.vision.outlines.methods import METHODS, load_outliner
from tests.support.outlines import assert_within, mask_of, outlined

ELLIPSE_BOX = (60, 50, 261, 171)
ELLIPSE_CLICKS = ((160, 170), (60, 110), (260, 110), (160, 50))
CUP = Prompt((170, 17, 412, 308), ((170, 110), (290, 17), (412, 112), (222, 308)))


@pytest.fixture(
    params=[
        pytest.param(method, marks=[pytest.mark.weights] if method == "sam" else [])
        for method in METHODS
    ]
)
def outliner(request):
    return load_outliner(request.param)


@pytest.fixture(scope="module")
def ellipse_mask():
    return cv2.ellipse(np.zeros((240, 320), np.uint8), (160, 110), (100, 60), 0, 0, 360, 1, -1) > 0


@pytest.fixture(scope="module")
def pictures(tmp_path_factory, ellipse_mask):
    noise = np.random.default_rng(0).normal(0, 5, (240, 320, 3))
    images = {
        "ellipse": np.where(ellipse_mask[..., None], (200, 60, 40), (40, 90, 140)) + noise,
        "flat": np.full((240, 320, 3), 128),
        "dot": np.full((1, 1, 3), 128),
        "coffee": coffee(),
    }
    folder = tmp_path_factory.mktemp("pictures")
    for name, rgb in images.items():
        cv2.imwrite(str(folder / f"{name}.jpg"), rgb[..., ::-1].astype(np.uint8))
    return {name: FilePicture(folder / f"{name}.jpg", key=name) for name in images}


@pytest.mark.parametrize(
    "prompt",
    [
        Prompt(ELLIPSE_BOX, ELLIPSE_CLICKS),
        Prompt((58.6, 48.2, 262.5, 172.9), ((163, 172.9), (58.6, 107), (262.5, 113), (157, 48.2))),
        Prompt(ELLIPSE_BOX, None),
    ],
    ids=["pixel indices", "browser clicks", "no clicks"],
)
def test_a_plain_shape_is_outlined_closely(outliner, pictures, ellipse_mask, prompt):
    found = outlined(outliner, pictures["ellipse"], prompt)
    assert (found & ellipse_mask).sum() / (found | ellipse_mask).sum() > 0.95


@pytest.mark.parametrize(
    ("name", "box_xyxy"),
    [
        ("ellipse", (100, 100, 101, 101)),
        ("ellipse", (319, 239, 320, 240)),
        ("ellipse", (0, 110, 320, 111)),
        ("ellipse", (10.7, 20.2, 12.1, 200.5)),
        ("ellipse", (0, 0, 320, 240)),
        ("flat", (0, 0, 320, 240)),
        ("flat", (140, 100, 180, 130)),
        ("dot", (0, 0, 1, 1)),
    ],
)
@pytest.mark.parametrize("clicked", [True, False])
def test_an_awkward_box_gets_a_mask_within_it(outliner, pictures, name, box_xyxy, clicked):
    x0, y0, x1, y1 = box_xyxy
    clicks_xy = ((x0, y0), (x0, y0), (x1, y1), (x1, y1)) if clicked else None
    assert_within(outlined(outliner, pictures[name], Prompt(box_xyxy, clicks_xy)), box_xyxy)


def test_an_outline_depends_neither_on_earlier_calls_nor_on_click_order(outliner, pictures):
    first = outliner.outline(pictures["coffee"], CUP)
    outliner.outline(pictures["ellipse"], Prompt(ELLIPSE_BOX, ELLIPSE_CLICKS))
    again = outliner.outline(pictures["coffee"], Prompt(CUP.box_xyxy, CUP.extreme_points_xy[::-1]))
    assert 0.3 < mask_of(first.segmentation, (600, 400), CUP.box_xyxy).mean() < 0.95
    assert first == again


def test_a_plain_shape_is_estimated_above_a_guess_at_a_sliver(outliner, pictures):
    plain = outliner.outline(pictures["ellipse"], Prompt(ELLIPSE_BOX, ELLIPSE_CLICKS))
    diagonal = Prompt((20, 20, 580, 380), ((20, 20), (20, 20), (580, 380), (580, 380)))
    assert 0 < outliner.outline(pictures["coffee"], diagonal).quality < 0.7 < plain.quality < 1


def test_a_method_is_loaded_once():
    assert load_outliner("grabcut") is load_outliner("grabcut")


def test_an_unknown_method_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="sam, grabcut, grabcut-box"):
        load_outliner("lasso")


def test_only_sam_imports_torch():
    script = """
import sys
from ml.vision.outlines.methods import load_outliner
load_outliner("grabcut"), load_outliner("grabcut-box")
print("torch" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[4])
    assert output.strip() == b"False"
