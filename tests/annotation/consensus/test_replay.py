import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.replay import Plan, Score, Settled, gold_records, replay, score


def votes_from(*ballots):
    return {
        f"item{i}": {f"w{w}": label for w, label in enumerate(labels)}
        for i, labels in enumerate(ballots)
    }


def labels_of(result):
    return {item: one.label for item, one in result.settled.items()}


@pytest.fixture(scope="module")
def mixed_crowd():
    """Three workers who are nearly always right, and three who guess."""
    chance = random.Random(0)
    truths = chance.choices("01", k=600)
    ballots = [
        [truth if chance.random() < skill else chance.choice("01") for skill in [0.9] * 3 + [0] * 3]
        for truth in truths
    ]
    votes = votes_from(*ballots)
    return votes, dict(zip(votes, truths, strict=True))


@given(st.data(), st.sampled_from(["01", "ab", "abcd"]), st.integers(1, 7), st.integers(0, 99))
def test_early_gives_exactly_the_labels_of_fixed(data, labels, count, seed):
    ballots = st.text(labels, min_size=count, max_size=9)
    votes = votes_from(*data.draw(st.lists(ballots, min_size=1, max_size=6)))
    truth, yes = dict.fromkeys(votes, labels[0]), "1" if labels == "01" else None
    fixed, early = (replay(votes, truth, Plan(r, count, seed, yes)) for r in ("fixed", "early"))

    assert labels_of(early) == labels_of(fixed)
    assert {one.votes for one in fixed.settled.values()} == {count}


def test_presence_needs_four_of_five_and_two_noes_end_it():
    votes = votes_from("11110", "11100", "00000", "11111")
    result = replay(votes, dict.fromkeys(votes, "1"), Plan("early", yes="1"))
    assert labels_of(result) == {"item0": "1", "item1": "0", "item2": "0", "item3": "1"}
    assert (result.settled["item2"].votes, result.settled["item3"].votes) == (2, 4)


def test_a_label_may_be_spelled_like_an_outcome():
    votes = votes_from(["undecided"] * 5, "aabbc")
    result = replay(votes, dict.fromkeys(votes, "a"), Plan("fixed"))
    assert labels_of(result) == {"item0": "undecided", "item1": None}


def test_accuracy_is_of_the_items_that_got_a_label():
    settled = {"x": Settled("a", "a", 4), "y": Settled("b", "b", 5), "z": Settled(None, "a", 3)}
    assert score(settled, dict.fromkeys("xyz", "a")) == Score(4, 1 / 2, 2 / 3, 2 / 3)


def test_weighted_beats_early_in_a_mixed_crowd_with_fewer_votes(mixed_crowd):
    votes, truth = mixed_crowd
    early, weighted = (
        score(replay(votes, truth, Plan(rule, yes="1")).settled, truth)
        for rule in ("early", "weighted")
    )
    assert weighted.accuracy > early.accuracy + 0.08
    assert weighted.votes_per_item < early.votes_per_item


def test_weighted_never_sees_the_truth_of_an_item_that_it_is_scored_on(mixed_crowd):
    votes, truth = mixed_crowd
    result = replay(votes, truth, Plan("weighted"))
    hidden = truth | dict.fromkeys(result.settled, "unknown")

    assert replay(votes, hidden, Plan("weighted")) == result
    assert (len(result.settled), result.gold_items, result.gold_answers) == (300, 300, 6 * 20)


def test_the_seed_sets_the_shuffle_and_the_order_of_rows_does_not(mixed_crowd):
    votes, truth = mixed_crowd
    backwards = {item: dict(reversed(votes[item].items())) for item in reversed(votes)}
    first = replay(votes, truth, Plan("early", seed=1))
    assert replay(backwards, truth, Plan("early", seed=1)) == first
    assert replay(votes, truth, Plan("early", seed=2)) != first


def test_gold_is_balanced_between_classes_while_it_lasts():
    votes = votes_from(*"0000001")
    gold = dict(zip(votes, "0000011", strict=True))
    assert gold_records(votes, gold, per_worker=5) == {"w0": {"0": (3, 3), "1": (1, 2)}}
