"""What one vote is worth, from its worker's record on gold.

A weight is a log likelihood ratio, which makes a sum of weights the best vote among independent
workers (Nitzan and Paroush, "Optimal Decision Rules in Uncertain Dichotomous Choice Situations",
1982). It depends on the choice: a yes from someone who always says yes is worth nothing.
"""

import math
from collections.abc import Mapping

# A worker with no record is taken to be this accurate, and that belief counts as so many answers.
ASSUMED_ACCURACY = 0.75
ASSUMED_ANSWERS = 8
# In each class, a worker's accuracy in the other classes counts as so many answers.
POOLED_ANSWERS = 4
# Gold is easier than real work and workers share mistakes, so nobody is trusted beyond this.
BEST_ACCURACY = 0.95
# Two strangers who agree then settle a question, as two noes do under the paper's rule.
STRANGER_ACCURACY = 0.77
# A power of two: weights add exactly in any order, so a recount gives the same outcome.
WEIGHT_STEP = 2**-8


def vote_weight(record: Mapping[str, tuple[int, int]], choice: str, choices: int) -> float:
    """`record` maps a gold truth class to (right, asked), and may be empty.

    The weight is always positive: a vote never counts against its own choice.
    """
    here = record.get(choice, (0, 0))
    others = [score for name, score in record.items() if name != choice]
    elsewhere = sum(right for right, _ in others), sum(asked for _, asked in others)
    weight = _evidence(_accuracy(here, elsewhere), _accuracy(elsewhere, here), choices)
    return min(max(weight, WEIGHT_STEP), max_weight(choices))


def stranger_weight(choices: int) -> float:
    """Under the learned rule, until the worker's answers have been weighed."""
    return _evidence(STRANGER_ACCURACY, STRANGER_ACCURACY, choices)


def max_weight(choices: int) -> float:
    return _evidence(BEST_ACCURACY, BEST_ACCURACY, choices)


def _accuracy(own: tuple[int, int], other: tuple[int, int]) -> float:
    (right, asked), (right_other, asked_other) = own, other
    expected = (right_other + ASSUMED_ACCURACY * ASSUMED_ANSWERS) / (asked_other + ASSUMED_ANSWERS)
    return (right + expected * POOLED_ANSWERS) / (asked + POOLED_ANSWERS)


def _evidence(accuracy_here: float, accuracy_elsewhere: float, choices: int) -> float:
    # The record does not say which wrong option was picked, so mistakes are spread evenly.
    picked_by_mistake = (1 - accuracy_elsewhere) / max(choices - 1, 1)
    return round(math.log(accuracy_here / picked_by_mistake) / WEIGHT_STEP) * WEIGHT_STEP
