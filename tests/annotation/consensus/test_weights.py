import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.weights import max_weight, vote_weight

CAREFUL = {"yes": (10, 10), "no": (9, 10)}
GUESSING = {"yes": (5, 10), "no": (5, 10)}
ALWAYS_YES = {"yes": (10, 10), "no": (0, 10)}

scores = st.integers(0, 10_000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
records = st.dictionaries(st.sampled_from("abc"), scores)


@pytest.mark.parametrize(("choices", "odds"), [(2, 3), (4, 9)])
def test_a_worker_with_no_record_is_taken_to_be_right_three_times_in_four(choices, odds):
    assert vote_weight({}, "a", choices) == pytest.approx(math.log(odds), abs=0.01)


def test_a_careful_worker_outweighs_a_stranger_who_outweighs_three_guessers():
    careful, stranger, guessing = (vote_weight(r, "yes", 2) for r in (CAREFUL, {}, GUESSING))
    assert careful > stranger > 3 * guessing


def test_a_yes_from_someone_who_always_says_yes_is_worth_little():
    assert vote_weight(ALWAYS_YES, "yes", 2) < vote_weight({}, "yes", 2) / 5


def test_a_reluctant_yes_is_worth_more_than_the_same_workers_no():
    reluctant = {"yes": (5, 10), "no": (10, 10)}
    assert vote_weight(reluctant, "yes", 2) > 2 * vote_weight(reluctant, "no", 2)


def test_one_slip_does_not_silence_a_new_worker():
    assert vote_weight({"no": (0, 1)}, "yes", 2) > vote_weight({}, "yes", 2) / 3


@given(records, st.sampled_from("abc"), st.integers(1, 40))
def test_weights_are_positive_and_capped(record, choice, choices):
    assert 0 < vote_weight(record, choice, choices) <= max_weight(choices)


@given(st.lists(records, min_size=3, max_size=9))
def test_weights_add_to_the_same_sum_in_any_order(workers):
    weights = [vote_weight(record, "a", 3) for record in workers]
    assert sum(weights) == sum(reversed(weights)) == math.fsum(weights)
