"""A worker's accuracy on gold, with its uncertainty.

Balanced accuracy is the mean over the classes, so always giving the commonest answer scores no
better than guessing. Its interval is Wilson's ("Probable Inference, the Law of Succession, and
Statistical Inference", 1927), at the sample size that would give a plain share the same variance.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Z_95 = 1.96
# Up to this chance of carelessness, a worker's answers are evidence against others.
PROVEN_UP_TO = 0.05


@dataclass(frozen=True)
class Accuracy:
    value: float
    low: float
    high: float
    asked: int


def balanced_accuracy(record: Mapping[str, Sequence[int]]) -> Accuracy | None:
    """`record` maps each class to (right, asked). None if nothing was asked."""
    classes = [(right, asked) for right, asked in record.values() if asked]
    if not classes:
        return None
    value = sum(right / asked for right, asked in classes) / len(classes)
    size = len(classes) ** 2 / sum(1 / asked for _, asked in classes)
    asked = sum(asked for _, asked in classes)
    # Rounded, so that 16 of 20 meets a mark of 0.8 however it is split.
    return Accuracy(round(value, 9), *wilson_interval(value, size), asked)


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    pull = Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - reach, 0), min(centre + reach, 1)
