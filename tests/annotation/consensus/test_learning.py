"""The fit, on crowds whose truth is known."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.learning.ballots import UNKNOWN, Ballots, log_odds_of, softmax
from annotation.consensus.learning.calibration import calibrate, chance_from
from annotation.consensus.learning.costs import assumed_costs, fitted_costs
from annotation.consensus.learning.fitting import fit
from annotation.consensus.learning.lessons import choose_lessons
from annotation.consensus.learning.overlap import Comparisons, judge_overlap
from annotation.consensus.learning.pictures import Pictures
from annotation.consensus.learning.replaying import Playback
from annotation.consensus.replay import Plan
from annotation.consensus.rules import UNDECIDED, Learned, Verdict

YES, NO = 0, 1
RULE = Learned(votes=5, choices=2, error=0.03)


def truths(count, share=0.3, seed=0):
    return (np.random.default_rng(seed).random(count) >= share).astype(int)


def right(accuracy):
    return lambda truth, page, chance: truth ^ (chance.random(len(truth)) > accuracy)


def always(choice):
    return lambda truth, page, chance: np.full(len(truth), choice)


def turning(at):
    return lambda truth, page, chance: right(0.92 if page < at else 0.5)(truth, page, chance)


def ballots_of(truth, workers, votes=3, page_size=40, known=()):
    """Each page of questions goes to the next few workers in turn."""
    chance, rows, done, turn = np.random.default_rng(1), [], [0] * len(workers), 0
    for start in range(0, len(truth), page_size):
        questions = np.arange(start, min(start + page_size, len(truth)))
        for _ in range(votes):
            worker, turn = turn % len(workers), turn + 1
            choices = workers[worker](truth[questions], done[worker], chance)
            rows += [(q, worker, c, turn - 1) for q, c in zip(questions, choices, strict=True)]
            done[worker] += 1
    told = np.full(len(truth), UNKNOWN)
    told[list(known)] = truth[list(known)]
    return Ballots(*np.array(rows).T, np.zeros(len(truth), int), told, np.array([2]))


def stopped(found):
    """By worker: which of their own pages was the first to be careless."""
    pages = found.attention.first_careless_pages()
    return {w: int((found.attention.worker[:page] == w).sum()) for w, page in pages.items()}


class TestTheRule:
    @pytest.mark.parametrize(
        ("tally", "support", "verdict"),
        [
            ({}, {"no": 9}, Verdict(needed=1)),
            ({"no": 1}, {"no": 3.5}, Verdict("no")),
            ({"no": 1}, {"no": 3.4}, Verdict(needed=1)),
            ({"no": 2}, {"no": 2.3}, Verdict("no")),
            ({"yes": 1}, {"no": 9, "yes": 2}, Verdict(needed=1)),
            ({"yes": 5}, {"no": 9, "yes": 2}, Verdict("yes")),
            ({"yes": 3, "no": 2}, {"no": 4, "yes": 3}, Verdict("no")),
            ({"yes": 3, "no": 2}, {"no": 3, "yes": 3}, Verdict(UNDECIDED)),
        ],
    )
    def test_verdicts(self, tally, support, verdict):
        assert RULE.judge(tally, support) == verdict

    @given(
        st.dictionaries(st.sampled_from("abc"), st.integers(0, 3)),
        st.dictionaries(st.sampled_from("abcd"), st.floats(0, 30)),
        st.integers(1, 7),
    )
    def test_an_outcome_is_somebodys_vote_and_comes_by_the_last(self, tally, support, votes):
        verdict = Learned(votes, 4, 0.03).judge(tally, support)
        assert verdict.outcome in ("", UNDECIDED) or tally[verdict.outcome] > 0
        assert bool(verdict.outcome) != bool(verdict.needed)
        assert verdict.outcome or sum(tally.values()) < votes


class TestWhoIsLooking:
    def test_each_habit_is_found_from_its_first_page(self):
        crowd = [right(0.92)] * 8 + [always(NO), right(0.92), always(YES), right(0.9), turning(3)]
        assert stopped(fit(ballots_of(truths(1200), crowd))) == {8: 0, 10: 0, 12: 3}

    def test_two_who_always_say_no_prove_nothing_by_agreeing(self):
        crowd = [always(NO), always(NO), *[right(0.92)] * 5]
        found = fit(ballots_of(truths(800, share=0.15), crowd))
        assert stopped(found) == {0: 0, 1: 0}
        assert found.weights[found.ballots.worker < 2].max() < 0.05

    def test_saying_no_to_what_is_never_there_is_not_careless(self):
        crowd = [right(1), *[right(0.9)] * 4]
        assert stopped(fit(ballots_of(truths(1200, share=0), crowd))) == {}

    @pytest.mark.parametrize("page_size", [1, 40])
    @pytest.mark.parametrize("worker", [right(0.5), always(NO), right(0.7), right(0.92)])
    def test_nobody_is_stopped_in_a_crowd_that_is_all_alike(self, worker, page_size):
        assert stopped(fit(ballots_of(truths(1200), [worker] * 4, page_size=page_size))) == {}

    @pytest.mark.parametrize("others", [1, 0.9])
    @pytest.mark.parametrize(("usual", "stretch"), [(0.2, 1), (0.6, 0), (0.97, 0.97), (0.03, 0.03)])
    def test_a_flawless_worker_is_safe_where_nearly_every_answer_is_the_same(
        self, usual, stretch, others
    ):
        truth = np.concatenate([truths(600, usual), truths(400, stretch)])
        for votes in 1, 2, 3:
            assert stopped(fit(ballots_of(truth, [right(1), *[right(others)] * 3], votes))) == {}

    def test_someone_a_little_worse_than_the_rest_only_counts_for_less(self):
        found = fit(ballots_of(truths(2000), [right(0.8), *[right(0.95)] * 6]))
        assert stopped(found) == {}
        assert found.next_weights[0].mean() == pytest.approx(np.log(4), abs=0.3)
        assert found.next_weights[1].mean() > 2.3

    def test_boxes_that_match_nobodys_stop_only_their_own_worker(self):
        pairs = [
            (one * 3 + page, other * 3 + page, 3 not in (one, other))
            for one in range(4)
            for other in range(4)
            for page in range(3)
            if one != other
        ]
        page, other, agrees = np.array(pairs).T
        workers, sizes = np.repeat(range(4), 3), np.full(12, 5)
        found = judge_overlap(
            Comparisons(page, other, agrees == 1), workers, sizes, np.zeros(0, int)
        )
        assert found.first_careless_pages() == {3: 9}


class TestThePicture:
    def pictures(self, truth, signal):
        noise = np.random.default_rng(2).normal(size=(len(truth), 200))
        noise[:, :20] += signal * truth[:, None]
        return Pictures(noise, np.arange(len(truth)))

    def test_it_foretells_questions_that_nobody_has_answered(self):
        truth = truths(600)
        voted = ballots_of(truth[:400], [right(0.9)] * 5, votes=2)
        columns = voted.question, voted.worker, voted.choice, voted.page
        ballots = Ballots(*columns, np.zeros(600, int), np.full(600, UNKNOWN), np.array([2]))
        found = fit(ballots, self.pictures(truth, 1))
        assert (found.prior.argmax(axis=1) == truth)[400:].mean() > 0.9

    def test_one_that_could_only_learn_labels_by_heart_gets_no_weight(self):
        truth = truths(120)
        found = fit(ballots_of(truth, [right(0.95)] * 5), self.pictures(truth, 0))
        assert not found.is_pictured.any()

    def test_pictures_that_are_all_alike_do_no_harm(self):
        found = fit(
            ballots_of(truths(120), [right(0.9)] * 5), Pictures(np.ones((120, 8)), np.arange(120))
        )
        assert not found.is_pictured.any()
        assert np.isfinite(found.log_odds).all()


class TestProbabilities:
    def test_they_come_true_as_often_as_they_say(self):
        truth = truths(4000)
        found = fit(ballots_of(truth, [right(0.8)] * 9, votes=5))
        labels = found.log_odds.argmax(axis=1)
        calibration = calibrate(found, RULE, np.arange(4000) % 4 == 0)
        chances = chance_from(calibration.log_odds(log_odds_of(found.log_odds, labels)))
        for alike in chances < 0.93, chances >= 0.93:
            assert (labels == truth)[alike].mean() == pytest.approx(chances[alike].mean(), abs=0.03)
        assert calibration.low < 1 < calibration.high

    def test_known_answers_show_a_mistake_that_everybody_shares(self):
        seen, sample = truths(1200), np.arange(1200) < 200
        ballots = ballots_of(seen, [right(0.95)] * 7, votes=5)
        blind = calibrate(fit(ballots), RULE, sample)
        ballots.known[sample] = (seen ^ (np.arange(1200) % 5 == 0))[sample]
        told = calibrate(fit(ballots), RULE, sample)
        assert chance_from(blind.log_odds(np.array(5.0))) > 0.97
        assert chance_from(told.log_odds(np.array(5.0))) < 0.92
        assert told.known > 150
        assert blind.shared < 0.01 < 0.05 < blind.most_shared
        assert 0.1 < told.shared < 0.2 < told.most_shared < 0.3

    def test_fewer_errors_cost_more_votes(self):
        found = fit(ballots_of(truths(800), [right(0.85)] * 5))
        fitted = fitted_costs(found, RULE, calibrate(found, RULE, np.zeros(800, bool)))
        for costs in fitted, assumed_costs(RULE):
            assert [cost.error for cost in costs] == [0.1, 0.03, 0.01, 0.003]
            assert 1 <= costs[0].votes < costs[-1].votes < 5
            assert costs[0].wrong > costs[-1].wrong > 0


def test_lessons_are_unsure_questions_of_each_label():
    found = fit(ballots_of(truths(400), [right(0.85)] * 5, known=range(40)))
    lessons = choose_lessons(found, 30, among=np.arange(400) < 300)
    chances = softmax(found.log_odds)[lessons]
    assert len(set(lessons)) == 30
    assert 40 <= min(lessons) <= max(lessons) < 300
    assert set(chances.argmax(axis=1)) == {YES, NO}
    assert chances.max(axis=1).mean() < 0.9


def test_a_replay_reads_no_truth_but_that_of_the_items_it_names():
    chance, truth = random.Random(0), {str(n): "abc"[n % 3] for n in range(90)}
    votes = {
        item: {
            str(w): label if chance.random() < 0.8 else chance.choice("abc")
            for w in range(int(item) % 6 + 1)
        }
        for item, label in truth.items()
    }
    plan = Plan("learned", known=7)
    result = Playback(votes, truth, plan, {}).play()
    lies = dict.fromkeys(truth, "a") | {item: truth[item] for item in result.known_items}

    assert Playback(votes, lies, plan, {}).play() == result
    assert len(result.known_items) == 7
    assert result.settled.keys() == votes.keys()
    assert all(1 <= one.votes <= min(5, len(votes[item])) for item, one in result.settled.items())
