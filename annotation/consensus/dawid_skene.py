"""Labels from a whole table of votes at once, with no gold.

Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm",
1979. Vote i is `labels[i]`, given by `workers[i]` to `items[i]`; all three count from 0.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.intp]
Shares = NDArray[np.float64]

MAX_ROUNDS = 100
# Fitting stops when a round gains less log likelihood than this for each vote.
TOLERANCE = 1e-5
# Keeps logarithms finite where a worker never made some mistake.
LEAST_COUNT = 1e-10


@dataclass(frozen=True)
class Estimate:
    # [item, label]. Overconfident: good for ranking doubt, not to be read as a chance.
    posteriors: Shares
    # [worker, true label, given label]; each row sums to 1.
    confusions: Shares

    @property
    def labels(self) -> Indices:
        return np.asarray(self.posteriors.argmax(axis=1))


def vote_shares(items: ArrayLike, labels: ArrayLike) -> Shares:
    """[item, label]: the share of the item's votes. An item with none gets even shares."""
    items, labels = _indices(items), _indices(labels)
    item_count, label_count = _count(items), _count(labels)
    counts = np.bincount(items * label_count + labels, minlength=item_count * label_count)
    return _normalised(counts.reshape(item_count, label_count), axis=1)


def dawid_skene(items: ArrayLike, workers: ArrayLike, labels: ArrayLike) -> Estimate:
    """Expectation-maximisation, starting from the vote shares."""
    items, workers, labels = _indices(items), _indices(workers), _indices(labels)
    worker_count, label_count = _count(workers), _count(labels)
    cells = workers * label_count + labels
    # Arrays are held true label first, so that each pass over the votes reads one flat row.
    posteriors = np.ascontiguousarray(vote_shares(items, labels).T)
    voted = np.bincount(items) > 0

    previous = -np.inf
    for _ in range(MAX_ROUNDS):
        counts = np.array(
            [np.bincount(cells, row[items], worker_count * label_count) for row in posteriors]
        )
        confusions = _normalised(counts.reshape(label_count, worker_count, label_count), axis=2)
        priors = _normalised(posteriors @ voted, axis=0)

        log_joint = np.array([np.bincount(items, np.log(c).ravel()[cells]) for c in confusions])
        log_joint += np.log(priors)[:, None]
        peak = log_joint.max(axis=0)
        joint = np.exp(log_joint - peak)
        total = joint.sum(axis=0)
        posteriors = joint / total

        log_likelihood = (peak + np.log(total)).sum() / len(items)
        if log_likelihood - previous < TOLERANCE:
            break
        previous = log_likelihood
    return Estimate(posteriors.T, confusions.transpose(1, 0, 2))


def _indices(values: ArrayLike) -> Indices:
    return np.asarray(values, dtype=np.intp)


def _count(indices: Indices) -> int:
    if not indices.size:
        raise ValueError("There are no votes.")
    return int(indices.max()) + 1


def _normalised(counts: ArrayLike, *, axis: int) -> Shares:
    floored = np.maximum(counts, LEAST_COUNT)
    return np.asarray(floored / floored.sum(axis=axis, keepdims=True))
