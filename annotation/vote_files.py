"""Settles and replays votes that were gathered elsewhere and saved as a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotation.consensus.dawid_skene import dawid_skene, vote_shares
from annotation.consensus.replay import (
    Plan,
    Replay,
    Score,
    Votes,
    labels_in,
    playable_items,
    replay,
    score,
)
from datasets.importers.tables import read_table
from datasets.importers.tables.base import column_key
from jobs.errors import Refusal

METHODS = ("majority", "dawid-skene")
# Each column, and the other headings that vote files commonly give it.
HEADINGS = {
    "item": ("item", "task", "question"),
    "worker": ("worker", "annotator"),
    "label": ("label", "answer", "truth"),
}
NO_AND_YES = [("0", "1"), ("-1", "1"), ("no", "yes"), ("false", "true"), ("absent", "present")]
LISTED_LABELS = 10
# The most numbers that one array may hold: 400 MB.
MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class VoteFile:
    name: str
    votes: Votes
    repeated_rows: int
    unlabelled_rows: int

    @property
    def vote_count(self) -> int:
        return sum(map(len, self.votes.values()))

    @property
    def notes(self) -> list[str]:
        counts = {
            "repeating an item and a worker (only the first vote counts)": self.repeated_rows,
            "with no label": self.unlabelled_rows,
        }
        # Listed, since a stray "Yes" or "n/a" is a class of its own and changes the rule.
        labels = Counter(label for by_worker in self.votes.values() for label in by_worker.values())
        listed = [f"“{label}” {n:,}" for label, n in labels.most_common()[-LISTED_LABELS:]]
        which = f"the rarest of {len(labels):,} labels" if len(labels) > LISTED_LABELS else "label"
        return [
            f"Votes by {which}: {', '.join(listed)}.",
            *(f"Left out {counted(n, 'row')} {why}." for why, n in counts.items() if n),
        ]


@dataclass(frozen=True)
class Aggregate:
    labels: dict[str, str]
    # The winning label's share of the votes, or its posterior.
    confidences: dict[str, float]
    tied_items: list[str]


@dataclass(frozen=True)
class Trial:
    plan: Plan
    replay: Replay
    score: Score
    skipped_items: int
    # True labels that no vote names, so that no rule can get them right.
    unvoted_labels: list[str]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def read_votes(path: Path) -> VoteFile:
    votes: dict[str, dict[str, str]] = defaultdict(dict)
    repeated = unlabelled = 0
    for _, (item, worker, label) in _read_rows(path, ["item", "worker", "label"]):
        if not label:
            unlabelled += 1
        elif worker in votes[item]:
            repeated += 1
        else:
            votes[item][worker] = label
    if not votes:
        raise Refusal(f"{path.name} has no votes. Add rows of item, worker and label.")
    return VoteFile(path.name, dict(votes), repeated, unlabelled)


def read_truth(path: Path) -> dict[str, str]:
    truth: dict[str, str] = {}
    for line, (item, label) in _read_rows(path, ["item", "label"]):
        if label and truth.setdefault(item, label) != label:
            raise Refusal(
                f"{path.name}, line {line}: item “{item}” is “{label}” here and “{truth[item]}” "
                "above. Give each item one true label."
            )
    if not truth:
        raise Refusal(f"{path.name} has no labels. Add rows of item and label.")
    return truth


def aggregate_votes(file: VoteFile, *, method: str) -> Aggregate:
    """A tie goes to the label that sorts first."""
    names = labels_in(file.votes)
    label_index = {name: index for index, name in enumerate(names)}
    worker_index: dict[str, int] = {}
    items, workers, labels = [], [], []
    for index, by_worker in enumerate(file.votes.values()):
        for worker, label in by_worker.items():
            items.append(index)
            workers.append(worker_index.setdefault(worker, len(worker_index)))
            labels.append(label_index[label])

    confusion_rows = 0 if method == "majority" else len(worker_index) * len(names)
    if max(len(file.votes), confusion_rows) * len(names) > MAX_CELLS:
        raise Refusal(
            f"{file.name} has {len(names):,} different labels, too many for {method}. "
            "Check that the label column holds categories."
        )
    if method == "majority":
        shares = vote_shares(items, labels)
    else:
        shares = dawid_skene(items, workers, labels).posteriors
    best = shares.max(axis=1)
    tied = (shares == best[:, None]).sum(axis=1) > 1
    return Aggregate(
        {item: names[index] for item, index in zip(file.votes, shares.argmax(axis=1), strict=True)},
        dict(zip(file.votes, best.round(4).tolist(), strict=True)),
        [item for item, is_tied in zip(file.votes, tied, strict=True) if is_tied],
    )


def replay_votes(file: VoteFile, truth: dict[str, str], *, plan: Plan) -> Trial:
    """Fills in the plan's `yes` where the two labels are a usual spelling of no and yes."""
    labels = labels_in(file.votes)
    _check_plan(plan, labels)
    if not truth.keys() & file.votes.keys():
        raise Refusal(
            f"The truth has items such as “{min(truth)}”, but {file.name} has "
            f"“{min(file.votes)}”. Name items alike in both."
        )
    if set(truth.values()).isdisjoint(labels):
        raise Refusal(
            f"The truth has labels such as “{min(truth.values())}”, but the votes have "
            f"“{labels[0]}”. Spell labels alike in both."
        )
    playable = playable_items(file.votes, truth, plan)
    if not playable:
        most = max(len(file.votes[item]) for item in truth.keys() & file.votes.keys())
        raise Refusal(
            f"No item with a true label has {plan.votes} votes in {file.name}. Try --votes {most}."
        )
    plan = replace(plan, yes=plan.yes or _usual_yes(labels))
    result = replay(file.votes, truth, plan)
    return Trial(
        plan,
        result,
        score(result.settled, truth),
        skipped_items=len(file.votes) - len(playable),
        unvoted_labels=sorted({truth[item] for item in playable} - set(labels)),
    )


def _check_plan(plan: Plan, labels: list[str]) -> None:
    if plan.votes < 1:
        raise Refusal("--votes must be 1 or more.")
    if not 0 <= plan.gold_share < 1:
        raise Refusal("--gold-share must be at least 0 and less than 1, so that items are left.")
    if plan.gold_per_worker < 0:
        raise Refusal("--gold-per-worker must be 0 or more.")
    if plan.yes is not None and len(labels) != 2:
        raise Refusal(f"--yes is for votes with two labels; these have {len(labels)}. Omit it.")
    if plan.yes is not None and plan.yes not in labels:
        raise Refusal(f"No vote says “{plan.yes}”. Give --yes {labels[0]} or --yes {labels[1]}.")


def _usual_yes(labels: list[str]) -> str | None:
    spelled = {label.casefold(): label for label in labels}
    for no, yes in NO_AND_YES:
        if len(labels) == 2 and spelled.keys() == {no, yes}:
            return spelled[yes]
    return None


def _read_rows(path: Path, wanted: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """(line number, the wanted cells). Only the label may be empty."""
    table = read_table(path, name=path.name, key_headings=_headings("item"))
    by_key = {column_key(column): column for column in reversed(table.columns)}
    columns = []
    for name in wanted:
        found = [by_key[key] for key in _headings(name) if key in by_key]
        if not found:
            raise Refusal(f"{path.name} has no column headed “{name}”. Add that heading.")
        columns.append(found[0])

    for line, row in table.rows:
        *keys, label = [row[column] for column in columns]
        if "" in keys:
            missing = wanted[keys.index("")]
            raise Refusal(f"{path.name}, line {line}: no {missing}. Fill it in or remove the row.")
        # A data frame with one empty cell saves every 1 in that column as 1.0.
        yield line, [*keys, label[:-2] if re.fullmatch(r"-?\d+\.0", label) else label]


def _headings(name: str) -> list[str]:
    return [heading + suffix for heading in HEADINGS[name] for suffix in ("", "id")]
