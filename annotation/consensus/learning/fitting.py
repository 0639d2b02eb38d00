"""Everything that a table of votes says of its questions and its workers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from annotation.consensus.learning.attention import (
    CARELESS_AT_FIRST,
    TURNS_ON_A_PAGE,
    Attention,
    careful_likelihoods,
    habit_likelihoods,
    is_proven,
    judge_pages,
)
from annotation.consensus.learning.ballots import (
    UNKNOWN,
    Ballots,
    Flags,
    Indices,
    Numbers,
    from_top,
    in_steps,
    log,
    log_odds_of,
    shares,
    softmax,
    summed,
    total,
)
from annotation.consensus.learning.pictures import Pictures, picture_prior
from annotation.consensus.learning.skills import Skills, estimate_skills
from annotation.consensus.rules import Learned

PASSES, STEPS_PER_PASS = 3, 6
USUAL_PAGE = 40
# A crowd's lean to one answer looks just like a base rate, and believing it makes it grow. So
# skills and labels go by a base rate with this many questions of each option added. The lean is
# one for all groups, so they share them.
EVEN_QUESTIONS = 25
# The most log odds that a base rate, and a picture, can give one option over another. The first
# is low, or a rare material would be called absent over a yes.
BASE_CAP, PICTURE_CAP = 2.0, 4.0
# Proven workers must have answered so many of a group's questions for it to count against anyone.
WITNESSED_FROM = 20
# The lead among proven workers that puts an answer beyond doubt.
WITNESSES_TO_REFUTE = 2
# A curator can be wrong too.
KNOWN_LOG_ODDS = 5.0
# A settled question reopens under this share of its bar, and not at every wobble.
REOPEN_UNDER = 0.7


@dataclass(frozen=True)
class Fit:
    ballots: Ballots
    skills: Skills
    attention: Attention
    # [question, option] of log odds, from the picture where `is_pictured`, or else the base rate.
    prior: Numbers
    is_pictured: Flags
    # [group, option], drawn towards even.
    base_rates: Numbers

    @cached_property
    def evidence(self) -> Numbers:
        """[vote, option]"""
        return self.skills.evidence(*self._votes)

    @cached_property
    def weights(self) -> Numbers:
        return self.skills.weights(*self._votes)

    @cached_property
    def log_odds(self) -> Numbers:
        """[question, option], by the prior and the votes, and not by what is known."""
        return self.prior + self.ballots.by_question(self.evidence)

    @cached_property
    def rule_prior(self) -> Numbers:
        """[question, option]: what the rule starts from. The least likely options get none."""
        seen = np.maximum(from_top(self.prior) + PICTURE_CAP, 0)
        return np.where(self.is_pictured[:, None], in_steps(seen), self.base_prior)

    @cached_property
    def base_prior(self) -> Numbers:
        """The same, for a question that the picture must not help."""
        capped = np.maximum(from_top(log(self.base_rates)) + BASE_CAP, 0)
        return in_steps(capped)[self.ballots.group]

    @cached_property
    def next_weights(self) -> Numbers:
        """[pair, option]: of the votes that they have yet to cast."""
        shape = self.skills.confusions.shape[:2]
        pair, choice = np.indices(shape).reshape(2, -1)
        careless = self.attention.latest[self.ballots.pairs.worker[pair]]
        attention = (1 - careless) * (1 - TURNS_ON_A_PAGE)
        return self.skills.weights(pair, choice, attention).reshape(shape)

    @cached_property
    def is_proven(self) -> Flags:
        """For each vote."""
        return is_proven(self.attention.careless)[self.ballots.page]

    def is_shaken(
        self, rule: Learned, outcomes: Indices, is_counted: Flags, prior: Numbers
    ) -> Flags:
        """For each question: whether its outcome would now be far from settling it."""
        ballots = self.ballots
        support = prior + ballots.by_question(ballots.cast_as(self.weights * is_counted))
        support = np.where(ballots.is_option[ballots.group], support, -np.inf)
        tally = ballots.by_question(ballots.cast_as(is_counted))
        cast, rows = tally.sum(axis=1).astype(int), np.arange(len(outcomes))
        is_led = support[rows, outcomes] < np.where(tally > 0, support, -np.inf).max(axis=1)
        is_unsure = log_odds_of(support, outcomes) < REOPEN_UNDER * bars(rule, cast)
        return np.asarray(is_led | is_unsure & (cast < rule.votes))

    @cached_property
    def _votes(self) -> tuple[Indices, Indices, Numbers]:
        ballots = self.ballots
        looked = 1 - self.attention.careless[ballots.page]
        return ballots.pairs.of_vote, ballots.choice, looked


def bars(rule: Learned, cast: Indices) -> Numbers:
    return np.asarray(np.array([*map(rule.bar, range(cast.max(initial=0) + 1))])[cast])


def fit(ballots: Ballots, pictures: Pictures | None = None) -> Fit:
    # The matrices are small. On a busy machine, threads that wait for each other triple the time.
    with threadpool_limits(1, "blas"):
        return _fit(ballots, pictures)


def _fit(ballots: Ballots, pictures: Pictures | None) -> Fit:
    """Each pass settles the workers' skills, then the picture's prior, then who is looking."""
    looked = np.full(len(ballots.choice), 1 - CARELESS_AT_FIRST)
    chances = ballots.with_known(shares(ballots.by_question(ballots.cast_as(looked))))
    seen, is_pictured = np.zeros_like(chances), np.zeros(len(chances), bool)
    lengths = np.bincount(ballots.page) / USUAL_PAGE
    even_questions = max(EVEN_QUESTIONS / len(np.unique(ballots.vote_group)), 1)

    for passes_left in reversed(range(PASSES)):
        for _ in range(STEPS_PER_PASS):
            skills = estimate_skills(ballots, chances, looked)
            evidence = skills.evidence(ballots.pairs.of_vote, ballots.choice, looked)
            rates = _base_rates(ballots, chances, even_questions)
            said = ballots.by_question(evidence)
            prior = np.where(is_pictured[:, None], seen, log(rates)[ballots.group])
            chances = ballots.with_known(softmax(prior + said))
        # Given the skills, the rates can be taken as they are: some materials really are rare.
        likelihood, base = ballots.with_known(softmax(said)), rates
        for _ in range(STEPS_PER_PASS):
            base = _base_rates(ballots, shares(base[ballots.group] * likelihood), 1)
        if pictures:
            seen, is_pictured = _look(ballots, pictures, likelihood, base)
        prior = np.where(is_pictured[:, None], seen, log(base)[ballots.group])
        # In the end, only those who have shown that they look can speak against a worker.
        is_witness = is_proven(1 - looked) | (passes_left > 0)
        others = _without_own(ballots, prior, evidence * is_witness[:, None])
        counts = _can_be_judged(ballots, is_witness)
        careful = careful_likelihoods(ballots, counts, skills.usual, prior, others)
        habits = habit_likelihoods(ballots, counts)
        careless = judge_pages(ballots.page_worker, lengths, ballots.excused_pages, careful, habits)
        looked = 1 - careless[ballots.page]
    attention = Attention(ballots.page_worker, careless, *_refute(ballots, is_proven(1 - looked)))
    return Fit(ballots, skills, attention, prior, is_pictured, rates)


def _refute(ballots: Ballots, is_witness: Flags) -> tuple[Numbers, Numbers]:
    """For each page: its answers that people's word alone puts beyond doubt, and the wrong."""
    said = ballots.cast_as(is_witness)
    known = (WITNESSES_TO_REFUTE + 1) * ballots.with_known(np.zeros_like(ballots.by_question(said)))
    everybody = np.where((ballots.known == UNKNOWN)[:, None], ballots.by_question(said), known)
    others = np.maximum(everybody[ballots.question] - said, 0)
    is_tested = 2 * others.max(axis=1) - total(others) >= WITNESSES_TO_REFUTE
    is_wrong = is_tested & (others.argmax(axis=1) != ballots.choice)
    tested, wrong = (np.bincount(ballots.page, it).astype(float) for it in (is_tested, is_wrong))
    return tested, wrong


def _can_be_judged(ballots: Ballots, is_witness: Flags) -> Flags:
    """For each vote. Until witnesses have seen some of a group, it may well be all noes."""
    is_seen = np.bincount(ballots.question, is_witness, len(ballots.group)) > 0
    seen = np.bincount(ballots.group, is_seen)[ballots.vote_group]
    enough = np.minimum(WITNESSED_FROM, np.bincount(ballots.group)[ballots.vote_group])
    return np.asarray((seen >= enough) | (ballots.known[ballots.question] != UNKNOWN))


def _base_rates(ballots: Ballots, chances: Numbers, even_questions: float) -> Numbers:
    """[group, option]"""
    voted = chances * (ballots.vote_counts > 0)[:, None]
    counts = summed(ballots.group, voted, len(ballots.option_counts))
    return shares(counts + even_questions * ballots.is_option)


def _look(
    ballots: Ballots, pictures: Pictures, likelihood: Numbers, base: Numbers
) -> tuple[Numbers, Flags]:
    chances, is_pictured = np.zeros_like(likelihood), np.zeros(len(likelihood), bool)
    is_example = (ballots.vote_counts > 0) | (ballots.known != UNKNOWN)
    for group, count in enumerate(ballots.option_counts):
        its = np.flatnonzero((ballots.group == group) & (pictures.of_question != UNKNOWN))
        found = picture_prior(
            pictures, its, likelihood[its, :count], is_example[its], base[group, :count]
        )
        if found is not None:
            chances[its, :count], is_pictured[its] = found + np.exp(-KNOWN_LOG_ODDS), True
    return log(chances), is_pictured


def _without_own(ballots: Ballots, prior: Numbers, evidence: Numbers) -> Numbers:
    known = KNOWN_LOG_ODDS * ballots.with_known(np.zeros_like(prior))
    return (prior + known + ballots.by_question(evidence))[ballots.question] - evidence
