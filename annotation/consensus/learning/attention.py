"""Tells whether a worker is looking, and from which page on they were not.

Two accounts of each page are compared: that the answers follow the truth about as well as other
people's do, or better; and that they follow a habit, whatever is shown. A worker may go from the
first to the second at any page (Shiryaev, "On Optimum Methods in Quickest Detection Problems",
1963). Being wrong is not enough, nor is a run of noes that nothing contradicts.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from annotation.consensus.learning.ballots import (
    NEVER,
    Ballots,
    Flags,
    Indices,
    Numbers,
    log,
    shares,
    softmax,
    total,
)

CARELESS_AT_FIRST = 0.15
# On a page of the usual length. The chances of all a worker's pages add up to at most even odds,
# so that time alone condemns nobody.
TURNS_ON_A_PAGE = 0.03
# The chance of carelessness at which a worker is stopped, or is given checks.
STOP_AT, SUSPECT_AT = 0.995, 0.05
# Of the pages that are set aside, the first is at least this likely to be careless.
SET_ASIDE_AT = 0.2

# A careful worker's odds of being right, as multiples of the usual: on noes, and on the rest.
CAREFUL_ODDS = (0.5, 1.5, 8)
# One more kind never sees what is not there, and on their pages less is there than is thought.
FLAWLESS_ODDS, FEWER_YESES = 300, 10
# How far a habit leans to one option. None of it is tossing a coin.
LEANINGS = (0.5, 0.995)
# A page may hold far more or fewer noes than is thought: the multiple of the odds, and its chance.
SURPRISES = ((0.2, 0.03), (1, 0.94), (5, 0.03))


@dataclass(frozen=True)
class Attention:
    # For each page: whose it is, and the chance that they were careless by then.
    worker: Indices
    careless: Numbers

    @cached_property
    def latest(self) -> Numbers:
        """For each worker, the chance that they were careless on their last page."""
        chances = np.zeros(self.worker.max() + 1)
        np.maximum.at(chances, self.worker, self.careless)
        return chances

    def first_careless_pages(self) -> dict[int, int]:
        """For each worker who should be stopped."""
        is_stopped = self.latest[self.worker] >= STOP_AT
        pages = np.flatnonzero(is_stopped & (self.careless >= SET_ASIDE_AT))[::-1]
        return dict(zip(self.worker[pages].tolist(), pages.tolist(), strict=True))


def judge_pages(
    worker: Indices, lengths: Numbers, excused: Indices, careful: Numbers, careless: Numbers
) -> Attention:
    """The tables are [page, way of being so], of log likelihoods.

    `worker` and `lengths` are for each page, and a usual page has a length of 1.
    """
    careless = careless.copy()
    careless[excused] = NEVER
    chances, order = np.zeros(len(worker)), np.argsort(worker, kind="stable")
    for pages in np.split(order, np.flatnonzero(np.diff(worker[order])) + 1):
        # Each entry is a page at which they may have turned, and the last is that they never did.
        before = np.append(0, _mixed(careful[pages].cumsum(axis=0)))
        since = np.append(_mixed(careless[pages][::-1].cumsum(axis=0))[::-1], 0)
        odds = TURNS_ON_A_PAGE * lengths[pages]
        odds = np.append(odds / max(odds.sum(), 1), 1)
        odds[0] = CARELESS_AT_FIRST / (1 - CARELESS_AT_FIRST)
        turned = before + since + np.log(odds)
        chances[pages] = np.exp(turned - np.logaddexp.reduce(turned))[:-1].cumsum()
    return Attention(worker, np.minimum(chances, 1))


def habit_likelihoods(ballots: Ballots, counts: Flags) -> Numbers:
    """[page, habit], by the votes that count."""
    options = ballots.option_counts[ballots.vote_group]
    habits = [np.bincount(ballots.page, -np.log(options) * counts)] * len(LEANINGS)
    for favourite, leaning in product(range(ballots.option_counts.max()), LEANINGS):
        is_favourite = ballots.choice == np.minimum(favourite, options - 1)
        chances = leaning * is_favourite + (1 - leaning) / options
        habits.append(np.bincount(ballots.page, np.log(chances) * counts))
    return np.stack(habits, axis=1).astype(float)


def careful_likelihoods(
    ballots: Ballots, counts: Flags, usual: Numbers, without_own: Numbers
) -> Numbers:
    """[page, kind of careful worker]. `without_own` is what all but each vote itself says."""
    options = np.arange(usual.shape[-1])
    is_no = options == ballots.option_counts[:, None] - 1
    says_no, others = is_no[ballots.vote_group], softmax(without_own)
    of_no, of_rest = others * says_no, others * ~says_no
    given_no, given_rest = [], []
    for odds in *CAREFUL_ODDS, FLAWLESS_ODDS:
        confusions = shares(usual * np.where(options == options[:, None], odds, 1))
        given = confusions[ballots.vote_group, :, ballots.choice]
        given_no.append(total(of_no * given))
        given_rest.append(total(of_rest * given))
    no = total(of_no)

    def by_page(from_no: Numbers, from_rest: Numbers, odds: float) -> Numbers:
        chances = (odds * from_no + from_rest) / (odds * no + 1 - no)
        return np.bincount(ballots.page, log(chances) * counts).astype(float)

    kinds = [
        np.logaddexp.reduce([by_page(*kind, odds) + np.log(chance) for odds, chance in SURPRISES])
        for kind in product(given_no[:-1], given_rest[:-1])
    ]
    return np.stack([*kinds, by_page(given_no[-1], given_rest[1], FEWER_YESES)], axis=1)


def _mixed(likelihoods: Numbers) -> Numbers:
    return np.asarray(np.logaddexp.reduce(likelihoods, axis=1) - np.log(likelihoods.shape[1]))
