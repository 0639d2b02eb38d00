"""How closely an outline method recovers known masks.

The measures are those of Table 3 in van Zuijlen et al., "Materials in Paintings", 2021.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from common.progress import PhasedProgress
from datasets.masks import Segmentation
from ml.vision.base import Outliner, Picture, Prompt
from ml.vision.bootstrap import Estimate, estimate
from ml.vision.examples import Example, Instance
from ml.vision.true_masks import extreme_pixels_xy, mask_iou

_RESAMPLES = 2000


class SegmentScore(NamedTuple):
    picture_key: str
    class_index: int
    iou: float


@dataclass(frozen=True)
class OutlineScores:
    """Every IoU is from 0 to 1."""

    # Each segment counts once. From a single picture its interval has no width.
    mean_iou: Estimate
    # The paper's mIOU: each class that has a segment counts once.
    class_mean_iou: float
    iou_by_class: tuple[float | None, ...]
    segment_count: int


def score_outlines(
    outliner: Outliner,
    examples: Sequence[Example],
    *,
    class_count: int,
    seed: int,
    progress: PhasedProgress = lambda phase, done, total: None,
) -> OutlineScores:
    """Prompts with an instance's own clicks if it has them, and else with its extreme pixels.

    Instances without a segmentation are passed over. Raises ValueError if that leaves none.
    """
    segments = [
        (example.picture, instance, instance.segmentation)
        for example in examples
        for instance in example.instances
        if instance.segmentation
    ]
    results: list[SegmentScore] = []
    for picture, instance, truth in segments:
        iou = stored_iou(outliner, picture, prompt_for(instance, picture.size_wh), truth)
        results.append(SegmentScore(picture.key, instance.class_index, iou))
        progress("Scoring", len(results), len(segments))
    return summarise(results, class_count=class_count, seed=seed)


def prompt_for(instance: Instance, size_wh: tuple[int, int]) -> Prompt:
    if instance.segmentation and not instance.extreme_points_xy:
        return exact_prompt(instance.segmentation, size_wh)
    return Prompt(instance.box_xyxy, instance.extreme_points_xy)


def exact_prompt(segmentation: Segmentation, size_wh: tuple[int, int]) -> Prompt:
    """The tight box and the extreme pixels: what a perfect worker would give."""
    pixels_xy = extreme_pixels_xy(segmentation, size_wh).tolist()
    (x0, _), (_, y0), (x1, _), (_, y1) = pixels_xy
    return Prompt((x0, y0, x1 + 1, y1 + 1), tuple((x, y) for x, y in pixels_xy))


def stored_iou(outliner: Outliner, picture: Picture, prompt: Prompt, truth: Segmentation) -> float:
    return mask_iou(outliner.outline(picture, prompt).segmentation, truth, picture.size_wh)


def summarise(results: Sequence[SegmentScore], *, class_count: int, seed: int) -> OutlineScores:
    if not results:
        raise ValueError("There are no outlines to score against.")
    picture_keys, classes, ious = map(np.array, zip(*results, strict=True))
    by_class = {int(index): float(ious[classes == index].mean()) for index in np.unique(classes)}
    _, pictures, counts = np.unique(picture_keys, return_inverse=True, return_counts=True)
    sums = np.bincount(pictures, ious)
    [mean_iou] = estimate(
        lambda copies: [copies @ sums / (copies @ counts)],
        len(sums),
        resamples=_RESAMPLES,
        seed=seed,
    )
    return OutlineScores(
        mean_iou=mean_iou,
        class_mean_iou=sum(by_class.values()) / len(by_class),
        iou_by_class=tuple(by_class.get(index) for index in range(class_count)),
        segment_count=len(results),
    )
