import cv2
import numpy as np

from ml.data.pictures import FilePicture
from ml.vision.base import Prompt
from ml.vision.outlines.methods import load_outliner
from tests.support.outlines import outlined
from tests.support.pictures import iou


def grabcut_iou(tmp_path, bgr, truth, prompt):
    cv2.imwrite(str(tmp_path / "image.jpg"), bgr.astype(np.uint8))
    picture = FilePicture(tmp_path / "image.jpg", "key")
    return iou(outlined(load_outliner("grabcut"), picture, prompt), truth)


def test_clicks_tell_apart_two_regions_that_share_a_box_filling_the_frame(tmp_path):
    y, x = np.mgrid[:120, :120]
    bgr = np.where((x > y)[..., None], (230, 170, 90), (40, 110, 60))
    upper = Prompt((0, 0, 120, 120), ((0, 0), (60, 0), (120, 60), (120, 120)))
    lower = Prompt((0, 0, 120, 120), ((0, 60), (0, 0), (120, 120), (60, 120)))
    assert grabcut_iou(tmp_path, bgr, x > y, upper) > 0.9
    assert grabcut_iou(tmp_path, bgr, x <= y, lower) > 0.9


def test_a_region_much_larger_than_the_working_crop_comes_back_at_full_size(tmp_path):
    truth = cv2.circle(np.zeros((2000, 3000), np.uint8), (1800, 900), 700, 1, -1) > 0
    bgr = np.where(truth[..., None], np.uint8((40, 60, 200)), np.uint8((140, 90, 40)))
    prompt = Prompt((1100, 200, 2501, 1601), ((1100, 900), (1800, 200), (2500, 900), (1800, 1600)))
    assert grabcut_iou(tmp_path, bgr, truth, prompt) > 0.97
