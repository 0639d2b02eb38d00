"""Stopping rules: given the votes so far, the outcome, or the fewest more that could give one.

The thresholds are those of van Zuijlen et al., "Materials In Paintings (MIP)", 2021. The paper
always bought every vote; these rules stop once the rest could not change the result.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, ClassVar, Protocol

# Votes for each choice.
Tally = Mapping[str, int]

YES, NO = "yes", "no"
PRESENT, DOUBTFUL, ABSENT = "present", "doubtful", "absent"
UNDECIDED = "undecided"
COLLECTED = "collected"


@dataclass(frozen=True)
class Verdict:
    """Either an outcome, or the number of votes that can be asked for at once without waste."""

    outcome: str = ""
    needed: int = 0


class Rule(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def judge(self, tally: Tally) -> Verdict: ...

    def __hash__(self) -> int: ...


def votes_required(threshold: float, votes: int) -> int:
    # Through text, since 0.28 * 25 is a little over 7 in floating point.
    return math.ceil(Fraction(str(threshold)) * votes)


@dataclass(frozen=True)
class Threshold:
    """Present if enough of the votes say yes; else doubtful, or absent if nobody did."""

    votes: int
    threshold: float

    def judge(self, tally: Tally) -> Verdict:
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

    def judge(self, tally: Tally) -> Verdict:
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

    def judge(self, tally: Tally) -> Verdict:
        missing = self.votes - sum(tally.values())
        return Verdict(needed=missing) if missing > 0 else Verdict(COLLECTED)


RULES: dict[str, type[Rule]] = {"threshold": Threshold, "agreement": Agreement, "collect": Collect}


def rule_document(rule: Rule) -> dict[str, Any]:
    kind = next(name for name, rule_class in RULES.items() if type(rule) is rule_class)
    return {"kind": kind, **asdict(rule)}


def rule_from(document: Mapping[str, Any]) -> Rule:
    return RULES[document["kind"]](**{key: document[key] for key in document if key != "kind"})
