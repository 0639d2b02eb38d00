from collections import Counter
from itertools import combinations_with_replacement

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.rules import (
    Agreement,
    Collect,
    Threshold,
    Verdict,
    rule_document,
    rule_from,
    votes_required,
)

PAPER_PRESENCE = Threshold(votes=5, threshold=0.8)


@pytest.mark.parametrize(
    ("yes", "no", "verdict"),
    [
        (0, 0, Verdict(needed=2)),
        (0, 1, Verdict(needed=1)),
        (0, 2, Verdict("absent")),
        (1, 2, Verdict("doubtful")),
        (2, 0, Verdict(needed=2)),
        (3, 0, Verdict(needed=1)),
        (3, 1, Verdict(needed=1)),
        (4, 0, Verdict("present")),
        (4, 1, Verdict("present")),
        (3, 2, Verdict("doubtful")),
    ],
)
def test_the_papers_presence_rule(yes, no, verdict):
    assert PAPER_PRESENCE.judge({"yes": yes, "no": no}) == verdict


@pytest.mark.parametrize(
    ("votes", "verdict"),
    [
        ("", Verdict(needed=3)),
        ("aaa", Verdict(needed=1)),
        ("aaaa", Verdict("a")),
        ("aaba", Verdict(needed=1)),
        ("abc", Verdict("undecided")),
        ("aabb", Verdict("undecided")),
    ],
)
def test_the_papers_fine_label_rule(votes, verdict):
    assert Agreement(votes=5, threshold=0.7, choices=4).judge(Counter(votes)) == verdict


def test_votes_beyond_a_smaller_rule_all_count():
    assert Threshold(votes=1, threshold=0.8).judge({"yes": 1, "no": 2}) == Verdict("doubtful")


def test_thresholds_are_exact_decimals():
    assert votes_required(0.28, 25) == 7


@pytest.mark.parametrize("rule", [PAPER_PRESENCE, Agreement(5, 0.7, 3), Collect(2)])
def test_a_rule_survives_storage(rule):
    assert rule_from(rule_document(rule)) == rule


@st.composite
def rules_and_ballots(draw):
    votes = draw(st.integers(1, 7))
    if draw(st.booleans()):
        rule, options = Threshold(votes, draw(st.integers(1, 100)) / 100), ["yes", "no"]
    else:
        options = list("abcd"[: draw(st.integers(2, 4))])
        rule = Agreement(votes, draw(st.integers(51, 100)) / 100, len(options))
    return rule, options, draw(st.lists(st.sampled_from(options), min_size=votes, max_size=votes))


@given(rules_and_ballots())
def test_stopping_early_gives_the_label_that_all_the_votes_would(case):
    rule, _, ballots = case
    verdicts = (rule.judge(Counter(ballots[:count])) for count in range(len(ballots) + 1))
    early = next(verdict.outcome for verdict in verdicts if verdict.outcome)

    leader, lead = Counter(ballots).most_common(1)[0]
    if isinstance(rule, Threshold):
        assert (early == "present") == (ballots.count("yes") / rule.votes >= rule.threshold)
    else:
        assert early == (leader if lead / rule.votes >= rule.threshold else "undecided")


@given(rules_and_ballots(), st.integers(0, 7))
def test_needed_is_the_fewest_votes_that_could_settle(case, cast):
    rule, options, ballots = case
    so_far = ballots[:cast]

    def could_settle_with(count):
        futures = combinations_with_replacement(options, count)
        return any(rule.judge(Counter([*so_far, *more])).outcome for more in futures)

    assert rule.judge(Counter(so_far)).needed == next(n for n in range(8) if could_settle_with(n))
