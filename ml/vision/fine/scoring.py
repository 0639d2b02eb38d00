"""F1 of a classifier of regions, with bootstrap intervals by image. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.vision.detectors.scoring import RESAMPLES, Estimate


@dataclass(frozen=True)
class LabelScores:
    """The mean is over the classes that have a true region."""

    mean_f1: Estimate
    accuracy: Estimate
    f1_by_class: list[float | None]
    # A row for each true class. Regions that got no class are in no column.
    confusion: list[list[int]]


def score_labels(
    rows: Sequence[tuple[int, int, int | None]], *, class_count: int, seed: int
) -> LabelScores:
    """Each row is (image, true class, predicted class). No prediction is a miss."""
    images = np.unique([image for image, _, _ in rows], return_inverse=True)[1]
    true = np.array([index for _, index, _ in rows])
    said = np.array([class_count if index is None else index for _, _, index in rows])

    def f1(weights: NDArray[np.int64]) -> NDArray[np.float64]:
        hits, truths, guesses = (
            np.bincount(classes, its, class_count + 1)[:class_count]
            for classes, its in ((true, weights * (true == said)), (true, weights), (said, weights))
        )
        return np.where(truths > 0, 2 * hits / np.maximum(truths + guesses, 1), np.nan)

    def figures(weights: NDArray[np.int64]) -> tuple[float, float]:
        return float(np.nanmean(f1(weights))), float(np.average(true == said, weights=weights))

    count, rng = images.max() + 1, np.random.default_rng(seed)
    draws = (rng.multinomial(count, np.full(count, 1 / count)) for _ in range(RESAMPLES))
    low, high = np.percentile([figures(draw[images]) for draw in draws], [2.5, 97.5], axis=0)
    once = np.ones(len(rows), np.int64)
    mean_f1, accuracy = map(Estimate, figures(once), low.tolist(), high.tolist())
    confusion = np.zeros((class_count, class_count + 1), int)
    np.add.at(confusion, (true, said), 1)
    by_class = [None if np.isnan(value) else float(value) for value in f1(once)]
    return LabelScores(mean_f1, accuracy, by_class, confusion[:, :-1].tolist())
