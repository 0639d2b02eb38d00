"""Reads votes that were gathered elsewhere and saved as a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotation.consensus.replay import Votes
from datasets.importers.tables import read_table
from datasets.importers.tables.base import column_key
from jobs.errors import Refusal
from jobs.wording import count_of

# Each column, and the other headings that vote files commonly give it.
HEADINGS = {
    "item": ("item", "task", "question"),
    "worker": ("worker", "annotator"),
    "label": ("label", "answer", "truth"),
}
LISTED_LABELS = 10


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
            *(f"Left out {count_of(n, 'row')} {why}." for why, n in counts.items() if n),
        ]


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
