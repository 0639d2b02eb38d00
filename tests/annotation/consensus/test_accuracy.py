import pytest

from annotation.consensus.accuracy import balanced_accuracy


def test_one_class_gives_wilsons_interval():
    # Newcombe, "Two-sided confidence intervals for the single proportion", 1998: 81 of 263.
    accuracy = balanced_accuracy({"any": (81, 263)})
    assert (accuracy.low, accuracy.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_always_giving_the_common_answer_scores_a_half():
    assert balanced_accuracy({"yes": (0, 5), "no": (95, 95)}).value == 0.5


def test_a_thin_class_widens_the_interval():
    even = balanced_accuracy({"yes": (40, 50), "no": (40, 50)})
    thin = balanced_accuracy({"yes": (4, 5), "no": (76, 95)})
    assert thin.low < even.low < even.value == thin.value == 0.8


def test_no_answers_give_no_accuracy():
    assert balanced_accuracy({"yes": (0, 0)}) is None
