"""Plays recorded votes through a stopping rule, one vote at a time, and scores the labels."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from annotation.consensus.rules import (
    ABSENT,
    DOUBTFUL,
    NO,
    PRESENT,
    UNDECIDED,
    YES,
    Agreement,
    Rule,
    Threshold,
    Weighted,
)
from annotation.consensus.weights import vote_weight
from datasets.study.rules import DEFAULT_ERROR

# For each item, each worker's label.
Votes = Mapping[str, Mapping[str, str]]
Record = dict[str, tuple[int, int]]

RULE_NAMES = ("fixed", "early", "weighted", "learned")
# The thresholds of van Zuijlen et al. (2021), for presence and for fine labels.
PRESENCE_THRESHOLD, AGREEMENT_THRESHOLD = 0.8, 0.7


@dataclass(frozen=True)
class Plan:
    """`fixed` buys every vote of the paper's rule, and `early` stops once its outcome is sure."""

    rule: str
    votes: int = 5
    seed: int = 0
    # Of two labels, the one that needs most of the votes; without it both do.
    yes: str | None = None
    gold_share: float = 0.5
    gold_per_worker: int = 20
    # For `learned`. It is told the truth of `known` items, of its own choice.
    known: int = 0
    error: float = DEFAULT_ERROR
    all_votes_share: float = 0


@dataclass(frozen=True)
class Settled:
    # None if the rule gave no label.
    label: str | None
    # The label, or else the commonest of the votes bought.
    forced_label: str
    votes: int


@dataclass(frozen=True)
class Replay:
    settled: dict[str, Settled]
    gold_items: int
    gold_answers: int
    known_items: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Score:
    votes_per_item: float
    # Of the items that got a label; None if none did.
    accuracy: float | None
    coverage: float
    accuracy_if_forced: float


def labels_in(votes: Votes) -> list[str]:
    return sorted({label for by_worker in votes.values() for label in by_worker.values()})


def playable_items(votes: Votes, truth: Mapping[str, str], plan: Plan) -> list[str]:
    least = 1 if plan.rule == "learned" else plan.votes
    return sorted(item for item in votes if item in truth and len(votes[item]) >= least)


def replay(votes: Votes, truth: Mapping[str, str], plan: Plan) -> Replay:
    """A seed gives every rule the same order of votes. Only gold items' truth is looked at."""
    chance = random.Random(plan.seed)
    items = playable_items(votes, truth, plan)
    chance.shuffle(items)
    ballots = {item: chance.sample(sorted(votes[item].items()), plan.votes) for item in items}

    gold_count = int(plan.gold_share * len(items)) if plan.rule == "weighted" else 0
    gold = {item: truth[item] for item in items[:gold_count]}
    records = gold_records(votes, gold, plan.gold_per_worker)
    labels = labels_in(votes)
    return Replay(
        {item: _settle(ballots[item], records, labels, plan) for item in items[gold_count:]},
        gold_items=gold_count,
        gold_answers=sum(asked for record in records.values() for _, asked in record.values()),
    )


def gold_records(votes: Votes, gold: Mapping[str, str], per_worker: int) -> dict[str, Record]:
    """Each worker's record on up to `per_worker` gold items, taking the classes in turn."""
    answers: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for item, true_label in gold.items():
        for worker, label in votes[item].items():
            answers[worker][true_label].append(label == true_label)

    records: dict[str, Record] = {}
    for worker, by_class in answers.items():
        turns = sorted((turn, name) for name in by_class for turn in range(len(by_class[name])))
        asked = Counter(name for _, name in turns[:per_worker])
        records[worker] = {name: (sum(by_class[name][:n]), n) for name, n in asked.items()}
    return records


def score(settled: Mapping[str, Settled], truth: Mapping[str, str]) -> Score:
    labelled = [one.label == truth[item] for item, one in settled.items() if one.label is not None]
    return Score(
        votes_per_item=sum(one.votes for one in settled.values()) / len(settled),
        accuracy=sum(labelled) / len(labelled) if labelled else None,
        coverage=len(labelled) / len(settled),
        accuracy_if_forced=sum(one.forced_label == truth[item] for item, one in settled.items())
        / len(settled),
    )


def _rule_and_words(
    plan: Plan, labels: list[str]
) -> tuple[Rule, dict[str, str], dict[str, str | None]]:
    """The rule, its choice for each label, and the label for each of its outcomes."""
    if plan.yes is not None and plan.rule != "weighted":
        no = next((label for label in labels if label != plan.yes), NO)
        return (
            Threshold(plan.votes, PRESENCE_THRESHOLD),
            {no: NO, plan.yes: YES},
            {PRESENT: plan.yes, DOUBTFUL: no, ABSENT: no},
        )
    rule: Rule = Agreement(plan.votes, AGREEMENT_THRESHOLD, len(labels))
    if plan.rule == "weighted":
        rule = Weighted(plan.votes, len(labels))
    # Numbered, since a file may have a label that is spelled like an outcome.
    choices = {label: str(number) for number, label in enumerate(labels)}
    return rule, choices, {UNDECIDED: None} | {choices[label]: label for label in labels}


def _settle(
    ballots: Iterable[tuple[str, str]], records: Mapping[str, Record], labels: list[str], plan: Plan
) -> Settled:
    rule, choices, outcomes = _rule_and_words(plan, labels)
    bought: Counter[str] = Counter()
    support: dict[str, float] = defaultdict(float)
    for worker, label in ballots:
        bought[label] += 1
        support[choices[label]] += vote_weight(records.get(worker, {}), label, len(labels))
        outcome = rule.judge({choices[name]: n for name, n in bought.items()}, support).outcome
        if outcome and plan.rule != "fixed":
            break
    given = outcomes[outcome]
    return Settled(given, bought.most_common(1)[0][0] if given is None else given, bought.total())
