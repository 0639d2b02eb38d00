"""GrabCut started from the outline that best joins the four extreme clicks.

Papadopoulos, Uijlings, Keller and Ferrari, "Extreme clicking for efficient object annotation",
ICCV 2017, with the changes in Table 3 of van Zuijlen et al., "Materials in Paintings", 2021.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.graph import route_through_array
from skimage.morphology import skeletonize

from datasets.masks import Drawing
from ml.vision.base import Outliner, Picture, Prompt
from ml.vision.geometry import ordered_clicks, pixel_window
from ml.vision.outlines.grabcut_box import GrabCutBoxOutliner
from ml.vision.outlines.graph_cut import Crop, crop_around, cut, drawing_from

# Without a price on length, a path wanders off along any strong edge, or hugs the one before it.
_STEP_COST = 4.0
_EDGE_SIGMA = 1.5
_FRAME_EDGE_PROBABILITY = 0.7
_ITERATIONS = 2
_AGREEING_IOU = 0.95
# For the left, top, right and bottom click.
_ALONG_SIDE_XY = np.array([(0, 1), (1, 0), (0, 1), (1, 0)])


class GrabCutOutliner(Outliner):
    def outline(self, picture: Picture, prompt: Prompt) -> Drawing:
        box_xyxy = pixel_window(prompt.box_xyxy, picture.size_wh)
        clicks_xy = ordered_clicks(prompt, box_xyxy)
        if clicks_xy is None:
            return GrabCutBoxOutliner().outline(picture, prompt)
        crop = crop_around(picture, box_xyxy)
        # A click on the right or bottom side belongs to the pixel before it.
        cells_xy = crop.grid.cells(np.minimum(clicks_xy, np.subtract(box_xyxy[2:], 0.5)))
        surface = _enclosed_surface(_boundary_cost(crop, picture.size_wh), cells_xy)
        first = _cut_from(crop, surface, cells_xy)
        if (first & surface).sum() >= _AGREEING_IOU * (first | surface).sum():
            return drawing_from(crop, first, picture, prompt)

        # Edges and colours disagree, so one has misled: a second start and a plain shape vote too.
        octagon = _octagon(surface.shape, cells_xy)
        guesses = [first, _cut_from(crop, octagon, cells_xy), octagon]
        return drawing_from(crop, np.sum(guesses, axis=0) >= 2, picture, prompt)


def _cut_from(
    crop: Crop, guess: NDArray[np.bool_], cells_xy: NDArray[np.int32]
) -> NDArray[np.bool_]:
    labels = np.where(guess, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[skeletonize(guess)] = cv2.GC_FGD
    for x, y in (*cells_xy, cells_xy.mean(axis=0).astype(int)):
        labels[y, x] = cv2.GC_FGD
    labels[~crop.in_box] = cv2.GC_BGD
    return cut(crop, labels, iterations=_ITERATIONS)


def _octagon(shape: tuple[int, ...], cells_xy: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Each click drawn out along its side of the box to a quarter of that side's length.

    Zhou, Zhuo and Krähenbühl, "Bottom-up Object Detection by Grouping Extreme and Center Points",
    2019.
    """
    near, far = cells_xy.min(axis=0), cells_xy.max(axis=0)
    reach_xy = (far - near) / 8 * _ALONG_SIDE_XY
    corners_xy = np.clip([*(cells_xy - reach_xy), *(cells_xy + reach_xy)], near, far)
    octagon = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(octagon, cv2.convexHull(corners_xy.astype(np.int32)), 1)
    return octagon > 0


def _boundary_cost(crop: Crop, size_wh: tuple[int, int]) -> NDArray[np.float64]:
    """The negative log probability that each pixel is on an edge; infinite outside the box."""
    lab = cv2.cvtColor(crop.rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    lab = cv2.GaussianBlur(lab, (0, 0), _EDGE_SIGMA)
    dx, dy = cv2.Sobel(lab, cv2.CV_64F, 1, 0), cv2.Sobel(lab, cv2.CV_64F, 0, 1)
    strength = np.sqrt((dx**2 + dy**2).sum(axis=2))
    probability = np.clip(strength / max(np.percentile(strength, 95), 1), 0.01, 1)
    # A region that the frame cuts off is bounded by the frame, where there is no gradient.
    on_frame = np.equal(crop.grid.window_xyxy, (0, 0, *size_wh))
    for side, is_frame in zip((np.s_[:, 0], 0, np.s_[:, -1], -1), on_frame, strict=True):
        if is_frame:
            probability[side] = _FRAME_EDGE_PROBABILITY
    return np.where(crop.in_box, _STEP_COST - np.log(probability), np.inf)


def _enclosed_surface(cost: NDArray[np.float64], cells_xy: NDArray[np.int32]) -> NDArray[np.bool_]:
    """What the cheapest paths from each click to the next enclose."""
    boundary_yx = []
    for start_xy, end_xy in zip(cells_xy, np.roll(cells_xy, -1, axis=0), strict=True):
        path_yx, _ = route_through_array(cost, start_xy[::-1], end_xy[::-1])
        boundary_yx += path_yx
    surface = np.zeros(cost.shape, np.uint8)
    cv2.fillPoly(surface, [np.array([(x, y) for y, x in boundary_yx], np.int32)], 1)
    return surface > 0
