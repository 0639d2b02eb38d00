"""Chooses the questions whose true answers would teach most."""

from collections import Counter

import numpy as np

from annotation.consensus.learning.ballots import UNKNOWN, Flags, softmax
from annotation.consensus.learning.fitting import Fit


def choose_lessons(fit: Fit, count: int, *, among: Flags) -> list[int]:
    """Unsure ones with many votes, as each marks all its voters. They are spread over the labels,
    since a crowd that shares a mistake looks sure of one label and not of another."""
    ballots, chances = fit.ballots, softmax(fit.log_odds)
    is_known = ballots.known != UNKNOWN
    worth = ballots.vote_counts * (1 - chances.max(axis=1))
    labels = ballots.group * chances.shape[1] + np.where(is_known, ballots.known, chances.argmax(1))

    candidates = np.flatnonzero(among & ~is_known & (ballots.vote_counts > 0))
    candidates = candidates[np.argsort(-worth[candidates], kind="stable")]
    taken, turns = Counter(labels[is_known].tolist()), []
    for label in labels[candidates].tolist():
        turns.append(taken[label])
        taken[label] += 1
    return list(map(int, candidates[np.argsort(turns, kind="stable")[:count]]))
