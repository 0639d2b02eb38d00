"""What the learned rule would cost at each accepted error, played on a model of the crowd."""

from dataclasses import dataclass, replace

import numpy as np

from annotation.consensus.learning.ballots import Numbers, log_odds_of, softmax
from annotation.consensus.learning.calibration import OFFSET, SLOPE, Calibration, chance_from
from annotation.consensus.learning.fitting import Fit
from annotation.consensus.rules import Learned

ERRORS = (0.1, 0.03, 0.01, 0.003)
TRIALS = 4000
# What is assumed before there are answers: how often a vote is right, and a label is a yes.
ASSUMED_ACCURACY, ASSUMED_SHARE = 0.88, 0.25


@dataclass(frozen=True)
class Cost:
    error: float
    votes: float
    wrong: float


def assumed_costs(rule: Learned) -> list[Cost]:
    """For a question with two answers, and no help from the picture."""
    prior = np.tile(np.log([ASSUMED_SHARE, 1 - ASSUMED_SHARE]), (TRIALS, 1))
    confusion = np.where(np.eye(2), ASSUMED_ACCURACY, 1 - ASSUMED_ACCURACY)
    weight = np.log(ASSUMED_ACCURACY / (1 - ASSUMED_ACCURACY))
    voters = (
        np.tile(confusion, (rule.votes, TRIALS, 1, 1)),
        np.full((rule.votes, TRIALS, 2), weight),
    )
    return _play(rule, prior, prior, *voters, Calibration(SLOPE[0], OFFSET[0], 1, 1, 0, 0))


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
    confusions, weights = fit.skills.confusions[voters], fit.next_weights[voters]
    return _play(rule, fit.prior[questions], start, confusions, weights, calibration)


def _play(
    rule: Learned,
    prior: Numbers,
    support: Numbers,
    confusions: Numbers,
    weights: Numbers,
    calibration: Calibration,
) -> list[Cost]:
    """`confusions` and `weights` have one entry for each vote that a trial could take."""
    chance, trials = np.random.default_rng(0), np.arange(TRIALS)

    def draw(chances: Numbers) -> np.ndarray:
        return np.asarray(chance.multinomial(1, chances).argmax(axis=1))

    truth, belief, support = draw(softmax(prior)), prior.copy(), support.copy()
    leads, errors = [], []
    for confusion, weight in zip(confusions, weights, strict=True):
        choice = draw(confusion[trials, truth])
        support[trials, choice] += weight[trials, choice]
        belief += np.log(np.maximum(confusion[trials, :, choice], 1e-12))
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
