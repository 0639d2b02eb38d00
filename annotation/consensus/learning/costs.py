"""What the learned rule would cost at each accepted error, played on a model of the crowd."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotation.consensus.learning.ballots import Indices, Numbers, log_odds_of, softmax
from annotation.consensus.learning.calibration import OFFSET, SLOPE, Calibration, chance_from
from annotation.consensus.learning.fitting import Fit
from annotation.consensus.rules import Learned

ERRORS = (0.1, 0.03, 0.01, 0.003)
TRIALS = 4000
# What is assumed before there are answers: how often a vote is right, and a label is a yes.
TYPICAL_ACCURACY, TYPICAL_SHARE = 0.88, 0.25


@dataclass(frozen=True)
class Cost:
    error: float
    votes: float
    wrong: float


class Voters(NamedTuple):
    # [vote, trial]: who would cast it.
    of_vote: Indices
    # [voter, true, given] and [voter, given]
    confusions: Numbers
    weights: Numbers


def assumed_costs(rule: Learned) -> list[Cost]:
    """For a question with two answers, and no help from the picture."""
    prior = np.tile(np.log([TYPICAL_SHARE, 1 - TYPICAL_SHARE]), (TRIALS, 1))
    confusion = np.where(np.eye(2), TYPICAL_ACCURACY, 1 - TYPICAL_ACCURACY)
    weight = np.log(TYPICAL_ACCURACY / (1 - TYPICAL_ACCURACY))
    voters = Voters(
        np.zeros((rule.votes, TRIALS), np.intp), confusion[None], np.full((1, 2), weight)
    )
    return _play(rule, prior, prior, voters, Calibration(SLOPE[0], OFFSET[0], 1, 1, 0, 0))


def fitted_costs(fit: Fit, rule: Learned, calibration: Calibration) -> list[Cost]:
    """For questions like those so far, put to the workers who have not been found careless."""
    chance, ballots = np.random.default_rng(0), fit.ballots
    questions = chance.choice(np.flatnonzero(ballots.vote_counts), TRIALS)
    voters = np.zeros((rule.votes, TRIALS), np.intp)
    attention = 1.001 - fit.attention.latest[ballots.pairs.worker]
    for group in np.unique(ballots.group[questions]):
        its, pairs = ballots.group[questions] == group, np.flatnonzero(ballots.pairs.group == group)
        shares = attention[pairs] / attention[pairs].sum()
        voters[:, its] = chance.choice(pairs, (rule.votes, its.sum()), p=shares)
    start = np.where(ballots.is_option[ballots.group], fit.rule_prior, -np.inf)[questions]
    crowd = Voters(voters, fit.skills.confusions, fit.next_weights)
    return _play(rule, fit.prior[questions], start, crowd, calibration)


def _play(
    rule: Learned, prior: Numbers, support: Numbers, voters: Voters, calibration: Calibration
) -> list[Cost]:
    chance, trials = np.random.default_rng(0), np.arange(TRIALS)

    def draw(chances: Numbers) -> np.ndarray:
        return np.asarray(chance.multinomial(1, chances).argmax(axis=1))

    truth, belief, support = draw(softmax(prior)), prior.copy(), support.copy()
    leads, errors = [], []
    for voter in voters.of_vote:
        choice = draw(voters.confusions[voter, truth])
        support[trials, choice] += voters.weights[voter, choice]
        belief += np.log(np.maximum(voters.confusions[voter, :, choice], 1e-12))
        leads.append(log_odds_of(support, support.argmax(axis=1)))
        errors.append(
            chance_from(-calibration.log_odds(log_odds_of(belief, support.argmax(axis=1))))
        )

    costs = []
    for error in sorted({*ERRORS, rule.error}, reverse=True):
        bar = replace(rule, error=error).bar
        is_sure = np.array([lead >= bar(cast) for cast, lead in enumerate(leads, start=1)])
        is_sure[-1] = True
        last = is_sure.argmax(axis=0)
        costs.append(
            Cost(error, float(last.mean() + 1), float(np.array(errors)[last, trials].mean()))
        )
    return costs
