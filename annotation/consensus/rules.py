"""Stopping rules: given the votes so far, the outcome, or the fewest more that could give one.

`Threshold` and `Agreement` are the rules of van Zuijlen et al., "Materials In Paintings (MIP)",
2021. The paper always bought every vote; they stop once the rest could not change the result.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any, ClassVar, Protocol

from annotation.consensus.weights import max_weight, vote_weight

# Votes for each choice.
Tally = Mapping[str, int]
# The summed weights of the votes for each choice.
Support = Mapping[str, float]
NO_SUPPORT: Support = MappingProxyType({})

YES, NO = "yes", "no"
PRESENT, DOUBTFUL, ABSENT = "present", "doubtful", "absent"
UNDECIDED = "undecided"
COLLECTED = "collected"
# The power of the share of votes left, by which the learned rule's bar falls.
BAR_FALLS_AS = 1.6


@dataclass(frozen=True)
class Verdict:
    """Either an outcome, or the number of votes that can be asked for at once without waste."""

    outcome: str = ""
    needed: int = 0


class Rule(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict: ...

    def __hash__(self) -> int: ...


def votes_required(threshold: float, votes: int) -> int:
    # Through text, since 0.28 * 25 is a little over 7 in floating point.
    return math.ceil(Fraction(str(threshold)) * votes)


@dataclass(frozen=True)
class Threshold:
    """Present if enough of the votes say yes; else doubtful, or absent if nobody did."""

    votes: int
    threshold: float

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict:
        yes, no = tally.get(YES, 0), tally.get(NO, 0)
        # Votes bought under an earlier, larger rule all still count.
        votes = max(self.votes, yes + no)
        required = votes_required(self.threshold, votes)
        to_pass, to_fail = required - yes, votes - required + 1 - no
        if to_pass <= 0:
            return Verdict(PRESENT)
        if to_fail <= 0:
            return Verdict(DOUBTFUL if yes else ABSENT)
        return Verdict(needed=min(to_pass, to_fail))


@dataclass(frozen=True)
class Agreement:
    """The one of `choices` options that enough of the votes name; else undecided."""

    votes: int
    threshold: float
    choices: int

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict:
        cast, lead = sum(tally.values()), max(tally.values(), default=0)
        votes = max(self.votes, cast)
        required = votes_required(self.threshold, votes)
        if lead >= required:
            return Verdict(max(tally, key=tally.__getitem__))

        # The quickest way to no agreement: each further vote goes to the weakest option.
        counts = [*tally.values()] + [0] * (self.choices - len(tally))
        for more in range(required - lead):
            if max(counts) + votes - cast - more < required:
                return Verdict(needed=more) if more else Verdict(UNDECIDED)
            counts[counts.index(min(counts))] += 1
        return Verdict(needed=required - lead)


@dataclass(frozen=True)
class Collect:
    """Takes a number of answers, whatever they say."""

    votes: int

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict:
        missing = self.votes - sum(tally.values())
        return Verdict(needed=missing) if missing > 0 else Verdict(COLLECTED)


@dataclass(frozen=True)
class Weighted:
    """The choice with most weight, once it is likely enough or `votes` are cast.

    A sequential probability ratio test (Wald, "Sequential Tests of Statistical Hypotheses", 1945)
    whose bounds close in as the votes run out (Anderson, "A Modification of the Sequential
    Probability Ratio Test to Reduce the Sample Size", 1960): a last vote is not worth buying if
    it is unlikely to change the leader. `confidence` is what the first `min_votes` must reach.
    """

    votes: int
    choices: int
    confidence: float = 0.9
    min_votes: int = 2

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict:
        cast = sum(tally.values())
        # Votes cast under another rule may have no stored weight.
        weights = {
            choice: support.get(choice, count * vote_weight({}, choice, self.choices))
            for choice, count in tally.items()
            if count
        }
        unchosen = [0.0] * (max(self.choices, 2) - len(weights))
        lead, *rivals = sorted([*weights.values(), *unchosen], reverse=True)
        if self._settles(cast, lead, rivals):
            tied = lead == rivals[0]
            return Verdict(UNDECIDED if tied else max(weights, key=weights.__getitem__))

        # The quickest way to an outcome: each further vote backs the leader with the most weight.
        more = 1
        while not self._settles(cast + more, lead + more * max_weight(self.choices), rivals):
            more += 1
        return Verdict(needed=more)

    def _settles(self, cast: int, lead: float, rivals: list[float]) -> bool:
        if cast >= self.votes:
            return True
        if cast < self.min_votes or lead == rivals[0]:
            return False
        log_odds = lead - rivals[0] - math.log(sum(math.exp(r - rivals[0]) for r in rivals))
        share_left = (self.votes - cast) / (self.votes - self.min_votes)
        return log_odds >= share_left * math.log(self.confidence / (1 - self.confidence))


@dataclass(frozen=True)
class Learned:
    """The likeliest choice, once it is likely enough. Its support holds the prior too.

    One vote settles a question if the chance of being wrong is under `error`. As for `Weighted`,
    the bar falls with each vote, since one that is still open is hard and more would help less.
    The prior alone settles nothing: an outcome is always somebody's vote.
    """

    votes: int
    choices: int
    error: float

    def judge(self, tally: Tally, support: Support = NO_SUPPORT) -> Verdict:
        cast = sum(tally.values())
        voted = sorted((support.get(choice, 0), choice) for choice in tally if tally[choice])
        if not voted:
            return Verdict(needed=1)
        lead, leader = voted[-1]
        if cast >= self.votes:
            return Verdict(UNDECIDED if len(voted) > 1 and voted[-2][0] == lead else leader)
        rivals = [weight for choice, weight in support.items() if choice != leader]
        rivals += [0.0] * (max(self.choices, 2) - 1 - len(rivals))
        log_odds = -math.log(sum(math.exp(rival - lead) for rival in rivals))
        return Verdict(leader) if log_odds >= self.bar(cast) else Verdict(needed=1)

    def bar(self, cast: int) -> float:
        """The log odds that settle a question with so many votes."""
        share_left = min(max(self.votes - cast, 0) / max(self.votes - 1, 1), 1)
        return math.log((1 - self.error) / self.error) * math.pow(share_left, BAR_FALLS_AS)


RULES: dict[str, type[Rule]] = {
    "threshold": Threshold,
    "agreement": Agreement,
    "collect": Collect,
    "weighted": Weighted,
    "learned": Learned,
}


def rule_document(rule: Rule) -> dict[str, Any]:
    kind = next(name for name, rule_class in RULES.items() if type(rule) is rule_class)
    return {"kind": kind, **asdict(rule)}


def rule_from(document: Mapping[str, Any]) -> Rule:
    return RULES[document["kind"]](**{key: document[key] for key in document if key != "kind"})
