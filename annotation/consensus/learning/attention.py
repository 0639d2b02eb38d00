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

from annotation.consensus.accuracy import PROVEN_UP_TO
from annotation.consensus.learning.ballots import (
    NEVER,
    Ballots,
    Flags,
    Indices,
    Numbers,
    log,
    shares,
    softmax,
    summed,
    total,
)

CARELESS_AT_FIRST = 0.15
# On a page of the usual length. The chances of all a worker's pages add up to at most even odds,
# so that time alone condemns nobody.
TURNS_ON_A_PAGE = 0.03
# The chance of carelessness at which a worker is stopped.
STOP_AT = 0.995
# Of the pages that are set aside, the first is at least this likely to be careless.
SET_ASIDE_AT = 0.2

# A careful worker's odds of being right, as multiples of the usual: on noes, and on the rest.
CAREFUL_ODDS = (0.5, 1.5, 8)
# One who is never wrong, and the odds by which their usual answer may be commoner than is thought.
FLAWLESS_ODDS, COMMONER = 300, 10.0
# How far a habit leans to one option. None of it is tossing a coin.
LEANINGS = (0.5, 0.995)
# A page may hold far more or less of an answer than others do: the multiple of the odds, and its
# chance.
SURPRISES = ((0.2, 0.03), (1, 0.93), (5, 0.03), (100, 0.01))
# However a habit fits, nobody is stopped without so many answers that were surely wrong, beyond
# the share that those who say so get wrong themselves.
LEAST_REFUTED, REFUTED_BY_CHANCE = 3, 0.02


@dataclass(frozen=True)
class Attention:
    # For each page: whose it is, and the chance that they were careless by then.
    worker: Indices
    careless: Numbers
    # Its answers that proven workers or a curator put beyond doubt, and the wrong ones of those.
    tested: Numbers
    refuted: Numbers

    @cached_property
    def latest(self) -> Numbers:
        """For each worker, the chance that they were careless on their last page."""
        chances = np.zeros(self.worker.max() + 1)
        np.maximum.at(chances, self.worker, self.careless)
        return chances

    def first_careless_pages(self) -> dict[int, int]:
        """For each worker who should be stopped."""
        is_careless = self.careless >= SET_ASIDE_AT
        excess = np.bincount(
            self.worker, (self.refuted - REFUTED_BY_CHANCE * self.tested) * is_careless
        )
        is_stopped = (self.latest >= STOP_AT) & (excess >= LEAST_REFUTED)
        pages = np.flatnonzero(is_stopped[self.worker] & is_careless)[::-1]
        return dict(zip(self.worker[pages].tolist(), pages.tolist(), strict=True))


def is_proven(careless: Numbers) -> Flags:
    return careless <= PROVEN_UP_TO


def judge_pages(
    worker: Indices, lengths: Numbers, excused: Indices, careful: Numbers, careless: Numbers
) -> Numbers:
    """For each page, the chance that its worker was careless by then.

    The tables are [page, way of being so], of log likelihoods. A usual page has a length of 1.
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
    return np.minimum(chances, 1)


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
    ballots: Ballots, counts: Flags, usual: Numbers, prior: Numbers, without_own: Numbers
) -> Numbers:
    """[page, kind of careful worker]. `without_own` is what all but each vote itself says."""
    votes, options = np.arange(len(counts)), np.arange(usual.shape[-1])
    favourite, others = _favourites(ballots), softmax(without_own)
    expected, seen = softmax(prior)[ballots.question, favourite], others[votes, favourite]

    def by_page(chances: Numbers) -> Numbers:
        return np.bincount(ballots.page, log(chances) * counts).astype(float)

    def kind(odds_on_no: float, odds_on_rest: float, surprises: dict[float, Numbers]) -> Numbers:
        is_no = (options == ballots.option_counts[:, None] - 1)[:, :, None]
        right = np.where(options == options[:, None], np.where(is_no, odds_on_no, odds_on_rest), 1)
        given = others * shares(usual * right)[ballots.vote_group, :, ballots.choice]
        chance, from_favourite = total(given), given[votes, favourite]
        pages = [
            by_page((chance + (odds - 1) * from_favourite) / (1 + (odds - 1) * seen)) + belief
            for odds, belief in surprises.items()
        ]
        return np.asarray(np.logaddexp.reduce(pages))

    # How likely each surprise is on each page, given what the others said there.
    beliefs = np.array(
        [
            by_page((1 + (odds - 1) * seen) / (1 + (odds - 1) * expected)) + np.log(chance)
            for odds, chance in SURPRISES
        ]
    )
    beliefs -= np.logaddexp.reduce(beliefs)
    surprises = {odds: belief for (odds, _), belief in zip(SURPRISES, beliefs, strict=True)}
    kinds = [kind(no, rest, surprises) for no, rest in product(CAREFUL_ODDS, repeat=2)]
    kinds += [kind(FLAWLESS_ODDS, FLAWLESS_ODDS, it) for it in (surprises, {COMMONER: np.zeros(1)})]
    return np.stack(kinds, axis=1)


def _favourites(ballots: Ballots) -> Indices:
    """For each vote: the commonest answer of its group on its page."""
    keys = ballots.page * len(ballots.option_counts) + ballots.vote_group
    parts, part = np.unique(keys, return_inverse=True)
    return np.asarray(summed(part, ballots.cast_as(np.ones(len(part))), len(parts)).argmax(1)[part])


def _mixed(likelihoods: Numbers) -> Numbers:
    return np.asarray(np.logaddexp.reduce(likelihoods, axis=1) - np.log(likelihoods.shape[1]))
