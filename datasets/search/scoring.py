"""How well each image or region matches some words or an example."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from datasets.search.matrices import Floats, Matrix

# An image's score is that of the whole, and the mean of its two best parts', in these shares.
WHOLE_SHARE, PARTS_COUNTED = 0.35, 2
# Beside the query, what the marked results weigh once there are many.
MARKS_WEIGHT = 0.8
_LEAST_SPREAD = 1e-3


class Scores(NamedTuple):
    """For each row of a matrix."""

    values: Floats
    best_parts: NDArray[np.intp]


def score(matrix: Matrix, query: Floats) -> Scores:
    return _pooled(matrix.times(query[:, None])[..., 0])


def blend(matrix: Matrix, queries: Sequence[Floats]) -> Floats:
    """Words and pictures give products of very different sizes. Here each counts the same."""
    sample = matrix.sample()
    return _unit(np.sum([_standardised(query, sample) for query in queries], axis=0))


def sharpen(
    matrix: Matrix, query: Floats, right_ids: Sequence[int], wrong_ids: Sequence[int]
) -> Floats:
    """Towards the results that were marked right, and away from the wrong (Rocchio, 1971)."""
    right, wrong = (_matching(matrix, query, ids) for ids in (right_ids, wrong_ids))
    if not (count := len(right) + len(wrong)):
        return query
    sample = matrix.sample()
    usual = sample.mean(axis=0, keepdims=True)
    # What is usual stands in for one more wrong mark, or for the right ones if there are none.
    towards, away = right if len(right) else usual, np.concatenate([wrong, usual])
    marks = _standardised(towards.mean(axis=0) - away.mean(axis=0), sample)
    weight = MARKS_WEIGHT * (count if len(right) else 1) / (count + 4)
    return _unit(_standardised(query, sample) + weight * marks)


def _pooled(by_part: Floats) -> Scores:
    best = np.sort(by_part, axis=1)[:, -PARTS_COUNTED:].mean(axis=1)
    values = WHOLE_SHARE * by_part[:, 0] + (1 - WHOLE_SHARE) * best
    return Scores(values, by_part.argmax(axis=1))


def _matching(matrix: Matrix, query: Floats, ids: Sequence[int]) -> Floats:
    """For each, a mix of the whole and the part that matches best."""
    vectors = matrix.vectors(matrix.rows_of(ids))
    best = vectors[np.arange(len(vectors)), (vectors @ query).argmax(axis=1)]
    return np.asarray(WHOLE_SHARE * vectors[:, 0] + (1 - WHOLE_SHARE) * best, np.float32)


def _standardised(query: Floats, sample: Floats) -> Floats:
    return np.asarray(query / max(float((sample @ query).std()), _LEAST_SPREAD), np.float32)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
