"""What the two GrabCut methods share: a small crop around the box, and the cut itself."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.masks import Drawing
from ml.vision.base import Picture, Prompt, Window
from ml.vision.geometry import Grid, fit_grid, pixel_window
from ml.vision.outlines.finishing import finish

_CROP_SIDE = 256
_MARGIN_SHARE = 0.2
_SCORE_SIDE = 512
# OpenCV fits five Gaussians to each side's colours, and fails on a side with no pixels.
_MIN_SAMPLES = 5


@dataclass(frozen=True)
class Crop:
    """A box and some background around it, as RGB on a small grid."""

    box_xyxy: Window
    grid: Grid
    rgb: NDArray[np.uint8]
    in_box: NDArray[np.bool_]


def crop_around(picture: Picture, box_xyxy: Window) -> Crop:
    x0, y0, x1, y1 = box_xyxy
    margin_px = max(2, _MARGIN_SHARE * max(x1 - x0, y1 - y0))
    window_xyxy = pixel_window(box_xyxy, picture.size_wh, margin_px)
    rgb = picture.read(window_xyxy, _CROP_SIDE)
    grid = Grid(window_xyxy, (rgb.shape[1], rgb.shape[0]))
    near, far = grid.locate(box_xyxy)
    left, top, right, bottom = pixel_window((near[0], near[1], far[0], far[1]), grid.size_wh)
    in_box = np.zeros(rgb.shape[:2], np.bool_)
    in_box[top:bottom, left:right] = True
    return Crop(box_xyxy, grid, rgb, in_box)


def cut(crop: Crop, labels: NDArray[np.uint8], *, iterations: int) -> NDArray[np.bool_]:
    """Refines a guess given as OpenCV's GC_* labels, or keeps it if one side is missing."""
    inside = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))
    if min(inside.sum(), (~inside).sum()) >= _MIN_SAMPLES:
        # The colour models start from k-means, which draws on this thread's generator.
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        refined, _, _ = cv2.grabCut(
            crop.rgb, labels.copy(), (0, 0, 0, 0), *models, iterations, cv2.GC_INIT_WITH_MASK
        )
        inside = np.isin(refined, (cv2.GC_FGD, cv2.GC_PR_FGD))
    return inside


def drawing_from(
    crop: Crop, inside: NDArray[np.bool_], picture: Picture, prompt: Prompt
) -> Drawing:
    smoothed = cv2.GaussianBlur(np.where(inside, 4, -4).astype(np.float32), (0, 0), 0.8)
    scores = crop.grid.resample(smoothed, fit_grid(crop.box_xyxy, _SCORE_SIDE))
    return finish(scores, prompt, picture.size_wh)
