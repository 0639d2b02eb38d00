"""Votes as arrays. Questions, workers, groups and each group's options all count from 0."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.consensus.weights import WEIGHT_STEP

Indices = NDArray[np.intp]
Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

UNKNOWN = -1
# The logarithm of a chance of nothing. It is finite, so that it can be subtracted.
NEVER = -1e3


class Pairs(NamedTuple):
    """Each worker with each group in which they have voted."""

    worker: Indices
    group: Indices
    of_vote: Indices


@dataclass(frozen=True)
class Ballots:
    # For each vote, in the order of casting. Pages are numbered in order too.
    question: Indices
    worker: Indices
    choice: Indices
    page: Indices
    # For each question: its group, such as its material, and the option that is known to be true.
    group: Indices
    known: Indices
    # For each group. The last option is the one that says no.
    option_counts: Indices
    # Whether an option means the same in every group, as yes and no do.
    shares_options: bool = True
    # Pages that must not be found careless, such as those that a curator has vouched for.
    excused_pages: Indices = field(default_factory=lambda: np.zeros(0, np.intp))

    @cached_property
    def vote_group(self) -> Indices:
        return self.group[self.question]

    @cached_property
    def worker_count(self) -> int:
        return int(self.worker.max(initial=-1)) + 1

    @cached_property
    def page_worker(self) -> Indices:
        workers = np.zeros(self.page.max() + 1, np.intp)
        workers[self.page] = self.worker
        return workers

    @cached_property
    def pairs(self) -> "Pairs":
        groups = len(self.option_counts)
        keys, of_vote = np.unique(self.worker * groups + self.vote_group, return_inverse=True)
        return Pairs(keys // groups, keys % groups, of_vote)

    @cached_property
    def is_option(self) -> Flags:
        """[group, option], as groups with fewer options are padded."""
        return np.arange(self.option_counts.max()) < self.option_counts[:, None]

    @cached_property
    def vote_counts(self) -> Indices:
        return np.bincount(self.question, minlength=len(self.group))

    def by_question(self, per_vote: Numbers) -> Numbers:
        return summed(self.question, per_vote, len(self.group))

    def cast_as(self, amounts: Numbers | Flags) -> Numbers:
        """[vote, option]: each vote's amount, under its choice."""
        return np.asarray(np.eye(self.is_option.shape[1])[self.choice] * amounts[:, None])

    def with_known(self, chances: Numbers) -> Numbers:
        """[question, option], made certain where the truth is known."""
        certain = np.eye(chances.shape[1])[self.known]
        return np.where((self.known == UNKNOWN)[:, None], chances, certain)


def summed(index: Indices, rows: Numbers, length: int) -> Numbers:
    """Adds up the rows that share an index. A row may have any shape."""
    columns = rows.reshape(len(rows), math.prod(rows.shape[1:])).T
    sums = np.stack([np.bincount(index, column, length) for column in columns], axis=1)
    return sums.astype(float, copy=False).reshape(length, *rows.shape[1:])


def shares(amounts: Numbers) -> Numbers:
    """Along the last axis."""
    return np.asarray(amounts / np.maximum(total(amounts), 1e-300)[..., None])


def total(amounts: Numbers) -> Numbers:
    """Along the last axis, which NumPy's own sum is slow at when it is short."""
    return amounts @ np.ones(amounts.shape[-1])


def from_top(log_odds: Numbers) -> Numbers:
    """[row, option], less the greatest of each row."""
    return np.asarray(log_odds - np.maximum.reduce([*log_odds.T])[:, None])


def softmax(log_odds: Numbers) -> Numbers:
    return shares(np.exp(from_top(log_odds)))


def log_odds_of(log_odds: Numbers, options: Indices) -> Numbers:
    """Of one option in each row, against all the others."""
    chances, is_it = softmax(log_odds), np.arange(log_odds.shape[1]) == options[:, None]
    return log(total(chances * is_it)) - log(total(chances * ~is_it))


def log(chances: Numbers) -> Numbers:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(chances), NEVER)


def in_steps(weights: Numbers) -> Numbers:
    return np.asarray(np.round(weights / WEIGHT_STEP) * WEIGHT_STEP)
