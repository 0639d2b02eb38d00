import json
from collections import Counter
from itertools import combinations_with_replacement, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.rules import Threshold, Verdict, Weighted, rule_document, rule_from
from annotation.consensus.weights import WEIGHT_STEP, max_weight

RULE = Weighted(votes=5, choices=2)


def judge(rule, ballots):
    support = Counter()
    for choice, weight in ballots:
        support[choice] += weight
    return rule.judge(Counter(choice for choice, _ in ballots), support)


@pytest.mark.parametrize(
    ("ballots", "verdict"),
    [
        ([], Verdict(needed=2)),
        ([("yes", max_weight(2))], Verdict(needed=1)),
        ([("yes", 2), ("yes", 2)], Verdict("yes")),
        ([("yes", 0.25), ("yes", 0.25)], Verdict(needed=1)),
        ([("yes", 2), ("no", 2)], Verdict(needed=1)),
        ([("no", 0.25), ("no", 0.25), ("yes", 2.5)], Verdict("yes")),
        ([("no", 0.25)] * 3 + [("yes", 0.5)] * 2, Verdict("yes")),
        ([("no", 0.5)] * 3 + [("yes", 0.75)] * 2, Verdict("undecided")),
    ],
)
def test_it_stops_on_strong_evidence_or_at_the_last_vote(ballots, verdict):
    assert judge(RULE, ballots) == verdict


def test_a_lead_too_small_after_two_votes_is_enough_after_four():
    assert not RULE.judge({"yes": 1, "no": 1}, {"yes": 2, "no": 1}).outcome
    assert RULE.judge({"yes": 2, "no": 2}, {"yes": 2, "no": 1}).outcome == "yes"


def test_options_that_nobody_chose_keep_some_of_the_doubt():
    assert Weighted(votes=5, choices=2).judge({"a": 2}, {"a": 3}).outcome == "a"
    assert not Weighted(votes=5, choices=10).judge({"a": 2}, {"a": 3}).outcome


def test_with_no_weights_it_gives_the_majority_of_five():
    for ballots in product(["yes", "no"], repeat=5):
        verdicts = (RULE.judge(Counter(ballots[:count])) for count in range(6))
        outcome = next(verdict.outcome for verdict in verdicts if verdict.outcome)
        assert outcome == Counter(ballots).most_common(1)[0][0]


def test_a_single_vote_settles_a_rule_of_one():
    assert judge(Weighted(votes=1, choices=3), [("a", 0.25)]) == Verdict("a")


def test_it_survives_storage_as_json():
    rule = Weighted(votes=7, choices=3, confidence=0.95)
    assert rule_from(json.loads(json.dumps(rule_document(rule)))) == rule


def test_the_papers_rule_ignores_weights():
    assert Threshold(5, 0.8).judge({"yes": 2}, {"yes": 99}) == Verdict(needed=2)


@given(st.data(), st.integers(1, 7), st.integers(2, 3), st.sampled_from([0.6, 0.9, 0.9999]))
def test_needed_is_the_fewest_votes_that_could_settle(data, votes, choices, confidence):
    rule = Weighted(votes, choices, confidence)
    possible = list(product("abc"[:choices], [WEIGHT_STEP, 1, max_weight(choices)]))
    so_far = data.draw(st.lists(st.sampled_from(possible), max_size=votes))

    def could_settle_with(count):
        futures = combinations_with_replacement(possible, count)
        return any(judge(rule, [*so_far, *more]).outcome for more in futures)

    assert judge(rule, so_far).needed == next(n for n in range(8) if could_settle_with(n))
