"""What each worker confuses with what, by expectation-maximisation.

Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm",
1979, in three levels, so that a short record leans on a longer one: how hard a group is for
everybody, how much better or worse a worker is than that, and their own particular confusions.
"""

from dataclasses import dataclass

import numpy as np

from annotation.consensus.learning.ballots import (
    UNKNOWN,
    Ballots,
    Indices,
    Numbers,
    in_steps,
    log,
    shares,
    summed,
    total,
)

# What is assumed of a crowd before it has answered.
FIRST_ACCURACY = 0.8
# How many answers each level's assumption is worth.
CROWD_ANSWERS, GROUP_ANSWERS, WORKER_ANSWERS, CONFUSION_ANSWERS = 20, 100, 6, 5
# Workers share mistakes that no vote shows, so nobody is believed beyond this.
SLIP = 0.03
# An answer to a known question is the only kind that can show a shared mistake, so it counts more.
KNOWN_WORTH = 2


@dataclass(frozen=True)
class Skills:
    ballots: Ballots
    # [group, true, given]: of a worker who pays attention.
    usual: Numbers
    # [pair, true, given]
    confusions: Numbers
    # [worker, given]: how often they give each option, whatever is true.
    habits: Numbers

    def evidence(self, pair: Indices, choice: Indices, attention: Numbers) -> Numbers:
        """[vote, true]: its log likelihood. `attention` is the chance that they looked."""
        by_habit = (1 - attention) * self.habits[self.ballots.pairs.worker[pair], choice]
        return log(attention[:, None] * self.confusions[pair, :, choice] + by_habit[:, None])

    def weights(self, pair: Indices, choice: Indices, attention: Numbers) -> Numbers:
        """The same as one number: what each vote adds to its choice, which is never negative."""
        likelihood, group = (
            np.exp(self.evidence(pair, choice, attention)),
            self.ballots.pairs.group[pair],
        )
        is_chosen = np.arange(likelihood.shape[1]) == choice[:, None]
        # The rivals that matter are those which people mistake for the choice.
        rivals = shares(self.usual[group, :, choice] * self.ballots.is_option[group] * ~is_chosen)
        log_ratio = log(likelihood[is_chosen]) - log(total(likelihood * rivals))
        return in_steps(np.maximum(log_ratio, 0))


def estimate_skills(ballots: Ballots, chances: Numbers, attention: Numbers) -> Skills:
    """`chances` is [question, option], and `attention` is for each vote."""
    (groups, options), pairs = ballots.is_option.shape, ballots.pairs
    worth = attention * np.where(ballots.known[ballots.question] == UNKNOWN, 1, KNOWN_WORTH)
    cells, cell_count = pairs.of_vote * options + ballots.choice, len(pairs.worker) * options
    counts = summed(cells, chances[ballots.question] * worth[:, None], cell_count)
    counts = counts.reshape(-1, options, options).swapaxes(1, 2)

    usual = _usual(ballots, summed(pairs.group, counts, groups))
    assumed = _with_own_accuracy(pairs.worker, counts, usual[pairs.group])
    confusions = _with_own_confusions(ballots, counts, assumed)
    even = shares(ballots.is_option.astype(float))[pairs.group, None, :]
    given = np.bincount(cells, minlength=cell_count).reshape(-1, options).astype(float)
    habits = shares(summed(pairs.worker, given, ballots.worker_count) + 1)
    return Skills(ballots, usual, (1 - SLIP) * confusions + SLIP * even, habits)


def _usual(ballots: Ballots, counts: Numbers) -> Numbers:
    right = np.eye(counts.shape[-1])
    hits, answers = total(total(counts * right)), total(total(counts))
    overall = (hits.sum() + CROWD_ANSWERS * FIRST_ACCURACY) / (answers.sum() + CROWD_ANSWERS)
    # A hard group is taken to be hard both ways, or its false yeses would pass for true ones.
    accuracy = ((hits + GROUP_ANSWERS * overall) / (answers + GROUP_ANSWERS))[:, None, None]
    assumed = accuracy * right + (1 - accuracy) * shares(
        ballots.is_option[:, None, :] * (1 - right)
    )
    return shares(counts + GROUP_ANSWERS * assumed)


def _with_own_accuracy(worker: Indices, counts: Numbers, usual: Numbers) -> Numbers:
    """Each worker's odds of being right, as a multiple of the usual odds on the same questions."""
    expected, right = total(counts)[..., None] * usual, np.eye(usual.shape[-1])
    factors = np.zeros_like(counts)
    for cells in right, 1 - right:
        seen, foreseen = (
            np.bincount(worker, total(total(table * cells))) for table in (counts, expected)
        )
        assumed = WORKER_ANSWERS * (foreseen.sum() + 1) / (expected.sum() + 2)
        factors += ((seen + assumed) / (foreseen + assumed))[worker, None, None] * cells
    return shares(usual * factors)


def _with_own_confusions(ballots: Ballots, counts: Numbers, assumed: Numbers) -> Numbers:
    if not ballots.shares_options:
        return shares(counts + CONFUSION_ANSWERS * assumed)
    worker, expected = ballots.pairs.worker, total(counts)[..., None] * assumed
    seen, foreseen, habitual = (
        summed(worker, table, ballots.worker_count) for table in (counts, expected, assumed)
    )
    pull = CONFUSION_ANSWERS * shares(habitual)
    return shares(assumed * ((seen + pull) / np.maximum(foreseen + pull, 1e-12))[worker])
