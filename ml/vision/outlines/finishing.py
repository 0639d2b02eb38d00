"""From a method's scores to the outline that is stored, with an estimate of how right it is."""

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets import masks
from datasets.masks import Drawing, Runs, Segmentation
from ml.vision.base import Prompt, Window
from ml.vision.geometry import (
    Grid,
    depth_between_clicks,
    full_size_runs,
    ordered_clicks,
    pixel_window,
)
from ml.vision.outlines import heads
from ml.vision.outlines.heads import Cues, Head, Scores
from ml.vision.outlines.tidying import tidy
from ml.vision.true_masks import runs_on_grid

_SHAPE_SIDE = 64


def finish(scores: Scores, prompt: Prompt, size_wh: tuple[int, int]) -> Drawing:
    """Scores are on any grid over the box, and positive inside the region."""
    runs = runs_in_box(scores, pixel_window(prompt.box_xyxy, size_wh), size_wh[1])
    quality = estimate(heads.fitted()["shape quality"], shape_cues(runs, prompt, size_wh))
    return Drawing(masks.encode_runs(runs, size_wh), quality)


def runs_in_box(scores: Scores, box_xyxy: Window, image_height: int) -> Runs:
    """Tidied. If nothing is left, the whole box."""
    runs = full_size_runs(tidy(scores), box_xyxy, image_height)
    return runs if len(runs) else full_size_runs(np.ones((1, 1)), box_xyxy, image_height)


def quality_by_shape(segmentation: Segmentation, prompt: Prompt, size_wh: tuple[int, int]) -> float:
    """For an outline whose maker cannot say how sure it was."""
    cues = shape_cues(masks.runs_of(segmentation, size_wh), prompt, size_wh)
    return estimate(heads.fitted()["shape quality"], cues)


def estimate(head: Head, cues: Cues) -> float:
    return round(float(heads.chance(head(cues))), 3)


def shape_cues(runs: Runs, prompt: Prompt, size_wh: tuple[int, int]) -> dict[str, float]:
    """A wrong outline tends to be thin or ragged, and to fall short of its clicks."""
    box_xyxy = pixel_window(prompt.box_xyxy, size_wh)
    grid = Grid(box_xyxy, (_SHAPE_SIDE, _SHAPE_SIDE))
    inside = runs_on_grid(runs, size_wh[1], grid)
    edge = inside & ~cv2.erode(inside.view(np.uint8), np.ones((3, 3), np.uint8)).view(np.bool_)
    clicks_xy = clicks_or_middles(prompt, box_xyxy)
    between = depth_between_clicks(grid, clicks_xy) > 0
    gaps = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    columns, rows = grid.cells(clicks_xy).T
    return {
        "fill": float(inside.mean()),
        "raggedness": float(edge.sum() / (inside.sum() + 1)),
        "between clicks": float(between.mean()),
        "covers between clicks": float((inside & between).sum() / (between.sum() + 1)),
        "gap to clicks": float(np.tanh(gaps[rows, columns] / 8).mean()),
    }


def clicks_or_middles(prompt: Prompt, box_xyxy: Window) -> NDArray[np.float64]:
    """Left, top, right and bottom. A box without clicks has the middles of its sides."""
    if (clicks_xy := ordered_clicks(prompt, box_xyxy)) is not None:
        return clicks_xy
    x0, y0, x1, y1 = box_xyxy
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    return np.array([(x0, y), (x, y0), (x1, y), (x, y1)])
