"""Plays recorded votes through the learned rule, fitting as they come, as a site would."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from annotation.consensus.learning.ballots import UNKNOWN, Ballots
from annotation.consensus.learning.fitting import Fit, fit
from annotation.consensus.learning.lessons import choose_lessons
from annotation.consensus.learning.pictures import Pictures
from annotation.consensus.replay import Plan, Replay, Settled, Votes, labels_in
from annotation.consensus.rules import UNDECIDED, Learned
from annotation.consensus.weights import stranger_weight

# A round gives one vote to each open item. So many are open at once, or this share of them all.
LEAST_OPEN, SHARE_OPEN = 40, 1 / 4
VOTES_PER_PAGE = 20
REFIT_AT_GROWTH = 1.15
# With pictures, the true answers have all been asked for after so many rounds.
LESSON_ROUNDS = 2

Vectors = Mapping[str, NDArray[np.floating]]


class Playback:
    """Items, workers and labels are numbered. Only the known items' truth is ever looked at."""

    def __init__(
        self, votes: Votes, truth: Mapping[str, str], plan: Plan, vectors: Vectors
    ) -> None:
        chance = random.Random(plan.seed)
        self.plan, self.truth, self.labels = plan, truth, labels_in(votes)
        self.items = chance.sample(sorted(votes), len(votes))
        self.unread = [
            chance.sample(sorted(votes[item].items()), min(plan.votes, len(votes[item])))
            for item in self.items
        ]
        self.is_sampled = np.array([chance.random() < plan.all_votes_share for _ in self.items])
        self.rule = Learned(plan.votes, len(self.labels), plan.error)
        self.pictures = _pictures(self.items, vectors)
        self.known = np.full(len(self.items), UNKNOWN)
        self.outcomes = np.full(len(self.items), UNKNOWN)
        # Each vote that was read, as its item, worker, label and page, and beside that its weight.
        self.read: list[tuple[int, int, int, int]] = []
        self.weights: list[float] = []
        self.read_of: dict[int, list[int]] = defaultdict(list)
        self.workers: dict[str, int] = {}
        self.pages: dict[tuple[int, int], int] = {}
        self.votes_by = Counter[int]()
        self.stopped: set[int] = set()
        self.fit: Fit | None = None

    def play(self) -> Replay:
        at_once, rounds = max(LEAST_OPEN, int(SHARE_OPEN * len(self.items))), 0
        while len(unsettled := np.flatnonzero(self.outcomes == UNKNOWN)) or self._teach(rounds):
            for item in unsettled[:at_once].tolist():
                self._read_vote(item)
                self._judge(item)
            rounds += 1
            is_done = UNKNOWN not in self.outcomes
            is_taught = self._teach(rounds)
            if is_taught or is_done or len(self.read) > REFIT_AT_GROWTH * self._votes_fitted:
                self._refit()
        labels = [self.labels[outcome] for outcome in self.outcomes]
        settled = {
            item: Settled(label, label, len(self.read_of[number]))
            for number, (item, label) in enumerate(zip(self.items, labels, strict=True))
        }
        known = [self.items[number] for number in np.flatnonzero(self.known != UNKNOWN)]
        return Replay(settled, gold_items=0, gold_answers=0, known_items=sorted(known))

    @property
    def _votes_fitted(self) -> int:
        return len(self.fit.weights) if self.fit else 0

    def _read_vote(self, item: int) -> None:
        """A worker who was stopped is not asked, unless the item has nobody else."""
        unread, least = self.unread[item], 0 if self.read_of[item] else 1
        while len(unread) > least and self.workers.get(unread[-1][0]) in self.stopped:
            unread.pop()
        if not unread:
            return
        name, label = unread.pop()
        worker, choice = self.workers.setdefault(name, len(self.workers)), self.labels.index(label)
        page = worker, self.votes_by[worker] // VOTES_PER_PAGE
        self.votes_by[worker] += 1
        self.read_of[item].append(len(self.read))
        self.read.append((item, worker, choice, self.pages.setdefault(page, len(self.pages))))
        if self.fit and worker < len(self.fit.next_weights):
            self.weights.append(float(self.fit.next_weights[worker, choice]))
        else:
            self.weights.append(stranger_weight(len(self.labels)))

    def _judge(self, item: int) -> None:
        prior = self.fit.rule_prior[item] if self.fit else np.zeros(len(self.labels))
        support = {str(choice): float(weight) for choice, weight in enumerate(prior)}
        tally = Counter[str]()
        for vote in self.read_of[item]:
            tally[choice := str(self.read[vote][2])] += 1
            support[choice] += self.weights[vote]
        outcome = self.rule.judge(tally, support).outcome
        if not self.unread[item] and outcome in ("", UNDECIDED):
            outcome = max(sorted(tally), key=support.__getitem__)
        is_open = not outcome or (self.is_sampled[item] and self.unread[item])
        self.outcomes[item] = UNKNOWN if is_open else int(outcome)

    def _teach(self, rounds: int) -> bool:
        """A picture needs examples from the start. Workers are best marked all along."""
        share = (self.outcomes != UNKNOWN).mean()
        if self.pictures:
            share = max(share, min(rounds / LESSON_ROUNDS, 1))
        count = int(share * self.plan.known) - int((self.known != UNKNOWN).sum())
        if count <= 0:
            return False
        can_be_told = np.array([self.truth.get(item) in self.labels for item in self.items])
        lessons = choose_lessons(fit(self._ballots(), self.pictures), count, among=can_be_told)
        for item in lessons:
            self.known[item] = self.outcomes[item] = self.labels.index(self.truth[self.items[item]])
        return bool(lessons)

    def _refit(self) -> None:
        self.fit = found = fit(self._ballots(), self.pictures)
        self.weights = found.weights.tolist()
        self.stopped |= found.attention.first_careless_pages().keys()
        is_counted = np.ones(len(self.read), bool)
        is_shaken = found.is_shaken(self.rule, self.outcomes, is_counted, found.rule_prior)
        is_asked = (found.ballots.vote_counts > 0) & (self.known == UNKNOWN)
        for item in np.flatnonzero(is_asked & (is_shaken | (self.outcomes == UNKNOWN))).tolist():
            self._judge(item)

    def _ballots(self) -> Ballots:
        item, worker, choice, page = np.array(self.read).T
        groups, options = np.zeros(len(self.items), np.intp), np.array([len(self.labels)])
        return Ballots(item, worker, choice, page, groups, self.known.copy(), options)


def _pictures(items: list[str], vectors: Vectors) -> Pictures | None:
    rows = {item: row for row, item in enumerate(vectors)}
    of_item = np.array([rows.get(item, UNKNOWN) for item in items])
    return Pictures(np.stack(list(vectors.values())), of_item) if vectors else None
