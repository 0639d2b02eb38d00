"""Turns the fit's log odds into chances that mean what they say.

The scaling is Platt's ("Probabilistic Outputs for Support Vector Machines", 1999). It is learnt
from questions that got all their votes: the rule is played on the first of them, and its label is
checked by the rest. That cannot show a mistake which the voters share, so the share of those is
found apart, from the same questions' true answers where they are known.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.consensus.learning.ballots import UNKNOWN, Flags, Numbers, log, log_odds_of
from annotation.consensus.learning.fitting import Fit, bars
from annotation.consensus.rules import Learned

# What is assumed before any check, as a mean and a deviation. Votes are less independent than the
# fit takes them to be, so its log odds are too great.
SLOPE, OFFSET = (0.8, 0.15), (-0.3, 0.4)
GRID = np.linspace(-4, 4, 33)
# The share of labels that seem right to every voter and are not. It is usually slight.
SHARED = np.linspace(0, 0.4, 401)
SHARED_BELIEF = -2 * np.log(SHARED + 0.003)
MOST_CHECKED = 3000
# Nothing is claimed beyond one error in a thousand.
MOST_LOG_ODDS = 7


@dataclass(frozen=True)
class Calibration:
    slope: float
    offset: float
    # The ends of a 95% interval for an error rate, as multiples of it.
    low: float
    high: float
    # The questions that it was checked on, and those of them whose true answer was known.
    checked: int
    known: int
    # The share of shared mistakes, and the top of its interval.
    shared: float = 0
    most_shared: float = 0

    def log_odds(self, raw: Numbers) -> Numbers:
        right = chance_from(self.slope * raw + self.offset) * (1 - self.shared)
        return np.clip(log(right) - log(1 - right), -MOST_LOG_ODDS, MOST_LOG_ODDS)


class Trials(NamedTuple):
    """For each question of the sample on which the rule would have stopped."""

    # The log odds of its label by then, and what the remaining votes add to them.
    claimed: Numbers
    by_rest: Numbers
    has_rest: Flags
    is_known: Flags
    is_right: Flags


def chance_from(log_odds: Numbers) -> Numbers:
    return np.exp(-np.logaddexp(0, -log_odds))


def calibrate(fit: Fit, rule: Learned, has_all_votes: Flags) -> Calibration:
    trials = _play(fit, rule, has_all_votes)
    claimed, check = trials.claimed[trials.has_rest], trials.by_rest[trials.has_rest]
    slope_steps, offset_steps = (steps.ravel() for steps in np.meshgrid(GRID, GRID))
    slopes, offsets = SLOPE[0] + SLOPE[1] * slope_steps, OFFSET[0] + OFFSET[1] * offset_steps
    right = chance_from(slopes[:, None] * claimed + offsets[:, None])
    belief = log(right * np.exp(check) + 1 - right).sum(axis=1)
    belief -= (slope_steps**2 + offset_steps**2) / 2
    belief = np.exp(belief - np.logaddexp.reduce(belief))
    slope, offset = float(belief @ slopes), float(belief @ offsets)

    best = np.quantile(
        log_odds_of(fit.log_odds, fit.log_odds.argmax(axis=1))[fit.ballots.vote_counts > 0],
        np.linspace(0.0025, 0.9975, 200),
    )
    rates = chance_from(-slopes[:, None] * best - offsets[:, None]).mean(axis=1)
    rates /= max(chance_from(-slope * best - offset).mean(), 1e-9)
    low, high = np.quantile(rates, [0.025, 0.975], weights=belief, method="inverted_cdf")
    shared = _shared_mistakes(
        chance_from(slope * trials.claimed + offset)[trials.is_known],
        trials.is_right[trials.is_known],
    )
    ends = min(float(low), 1), max(float(high), 1)
    return Calibration(slope, offset, *ends, len(claimed), int(trials.is_known.sum()), *shared)


def _shared_mistakes(claimed: Numbers, is_right: Flags) -> tuple[float, float]:
    right = (1 - SHARED)[:, None] * claimed
    belief = log(np.where(is_right, right, 1 - right)).sum(axis=1) + SHARED_BELIEF
    weights = np.exp(belief - belief.max())
    middle, top = np.quantile(SHARED, [0.5, 0.975], weights=weights, method="inverted_cdf")
    return float(middle), float(top)


def _play(fit: Fit, rule: Learned, has_all_votes: Flags) -> Trials:
    ballots = fit.ballots
    sample = np.flatnonzero(has_all_votes & (ballots.vote_counts > 0))[-MOST_CHECKED:]
    votes = np.flatnonzero(np.isin(ballots.question, sample))
    votes = votes[np.argsort(ballots.question[votes], kind="stable")]
    questions = ballots.question[votes]
    firsts = np.searchsorted(questions, questions)

    def so_far(per_vote: Numbers) -> Numbers:
        sums = per_vote[votes].cumsum(axis=0)
        return np.asarray(sums - sums[firsts] + per_vote[votes[firsts]])

    support = fit.rule_prior[questions] + so_far(ballots.cast_as(fit.weights))
    support = np.where(ballots.is_option[ballots.group[questions]], support, -np.inf)
    leaders, cast = support.argmax(axis=1), np.arange(len(votes)) - firsts + 1
    sure = np.flatnonzero(log_odds_of(support, leaders) >= bars(rule, cast))
    stops = sure[np.unique(questions[sure], return_index=True)[1]]

    questions, labels, truth = questions[stops], leaders[stops], ballots.known[questions[stops]]
    claimed = log_odds_of(fit.prior[questions] + so_far(fit.evidence)[stops], labels)
    by_rest = log_odds_of(fit.log_odds[questions], labels) - claimed
    has_rest = cast[stops] < ballots.vote_counts[questions]
    return Trials(claimed, np.clip(by_rest, -30, 30), has_rest, truth != UNKNOWN, truth == labels)
