"""F1 of a classifier of regions, with bootstrap intervals by image. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from ml.vision.bootstrap import Copies, Estimate, estimate

_RESAMPLES = 500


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

    def figures(copies: Copies) -> list[SupportsFloat]:
        return [np.nanmean(f1(copies[images])), np.average(true == said, weights=copies[images])]

    mean_f1, accuracy = estimate(
        figures, images.max() + 1, resamples=_RESAMPLES, seed=seed, draw=_draw
    )
    confusion = np.zeros((class_count, class_count + 1), int)
    np.add.at(confusion, (true, said), 1)
    by_class = [None if np.isnan(value) else float(value) for value in f1(np.ones_like(true))]
    return LabelScores(mean_f1, accuracy, by_class, confusion[:, :-1].tolist())


def _draw(rng: np.random.Generator, count: int) -> Copies:
    """The same chances as `draw_images`, but the very draws behind the stored intervals."""
    return rng.multinomial(count, np.full(count, 1 / count))
