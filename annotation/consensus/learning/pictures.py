"""What the picture says of a question, before anyone has voted on it.

A ridge regression from embeddings to what people said, as the prior in Branson, Van Horn and
Perona, "Lean Crowdsourcing", 2017. A picture is scored as if it had been left out of the fit, and
the scores get the weight that best foretells the votes, which is none if they are of no use.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.consensus.learning.ballots import (
    Flags,
    Indices,
    Numbers,
    log,
    shares,
    softmax,
    summed,
    total,
)

DIMENSIONS = 128
# The most rows that the axes, and the weight, are found from.
AXES_ROWS, WEIGHT_ROWS = 4000, 1500
MIN_EXAMPLES = 20
# As multiples of a vector's mean square. The one that foretells best is taken.
PENALTIES = (0.3, 1, 3, 10)
WEIGHTS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4)
# The log likelihood that a weight must gain over none.
MIN_GAIN = 3


@dataclass(frozen=True)
class Pictures:
    # [picture, dimension]
    vectors: NDArray[np.floating]
    # For each question: its picture, or UNKNOWN.
    of_question: Indices

    @cached_property
    def features(self) -> NDArray[np.floating]:
        """Along their principal axes, at a scale where the vectors' mean square is 1."""
        some = _thinned(self.vectors, AXES_ROWS).astype(np.float32)
        centre = some.mean(axis=0)
        some -= centre
        axes = np.linalg.eigh(some.T @ some)[1][:, -DIMENSIONS:]
        parts = np.array_split(self.vectors, len(self.vectors) // AXES_ROWS + 1)
        features = np.concatenate([(part - centre) @ axes for part in parts])
        return np.asarray(features / np.sqrt(max((some**2).sum(axis=1).mean(), 1e-12)))


def picture_prior(
    pictures: Pictures, questions: Indices, likelihood: Numbers, is_example: Flags, base: Numbers
) -> Numbers | None:
    """[question, option] of chances, for the questions of one group. None if it is of no use.

    `likelihood` is of what people said of each question, and `base` is each option's share.
    """
    if is_example.sum() < MIN_EXAMPLES:
        return None
    shown, picture = np.unique(pictures.of_question[questions], return_inverse=True)
    features = pictures.features[shown].astype(float)
    taught, which = np.unique(picture[is_example], return_inverse=True)
    # Questions that share a picture are left out together.
    targets = shares(summed(which, shares(likelihood[is_example] * base), len(taught))) - base
    scores = _left_out_scores(features, taught, targets, picture)
    scores /= max(scores[is_example].std(), 1e-9)

    examples = _thinned(np.flatnonzero(is_example), WEIGHT_ROWS)
    fits = {
        weight: _fit_offsets(weight * scores[examples], likelihood[examples], base)
        for weight in (0, *WEIGHTS)
    }
    # The least weight that foretells about as well as any.
    enough = max(fit for fit, _ in fits.values()) - 1
    weight = next(weight for weight, (fit, _) in fits.items() if fit >= enough)
    if enough + 1 - fits[0][0] < MIN_GAIN:
        return None
    return softmax(weight * scores + fits[weight][1])


def _left_out_scores(
    features: Numbers, taught: Indices, targets: Numbers, asked: Indices
) -> Numbers:
    """Exact, by the leverages (Allen, "The Relationship Between Variable Selection and Data
    Augmentation and a Method for Prediction", 1974)."""
    spreads, axes = np.linalg.eigh(features[taught].T @ features[taught])
    rows = features[taught] @ axes
    squares, moments, trials = rows**2, rows.T @ targets, []
    for penalty in PENALTIES:
        slopes = moments / (spreads + penalty)[:, None]
        leverage = (squares @ (1 / (spreads + penalty)))[:, None]
        left_out = (rows @ slopes - leverage * targets) / (1 - leverage)
        trials.append((((left_out - targets) ** 2).sum(), slopes, left_out))
    _, slopes, left_out = min(trials, key=lambda trial: trial[0])
    scores = features @ (axes @ slopes)
    scores[taught] = left_out
    return np.asarray(scores[asked])


def _fit_offsets(scores: Numbers, likelihood: Numbers, base: Numbers) -> tuple[float, Numbers]:
    """The log likelihood of what people said, with the offsets that keep the shares right."""
    offsets, odds = log(base), np.exp(np.clip(scores, -30, 30))
    for _ in range(12):
        prior = shares(odds * np.exp(offsets))
        seen = shares(prior * likelihood).sum(axis=0)
        offsets = offsets + np.log((seen + 0.5) / (prior.sum(axis=0) + 0.5))
    return float(log(total(shares(odds * np.exp(offsets)) * likelihood)).sum()), offsets


def _thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    return rows[:: len(rows) // most + 1]
