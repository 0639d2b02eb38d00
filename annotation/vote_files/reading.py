"""Reads votes that were gathered elsewhere and saved as a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from shlex import quote
from unicodedata import normalize

from annotation.consensus.replay import Votes
from annotation.vote_files.columns import HEADINGS, Columns, find_columns, option_for
from common.errors import Refusal
from common.wording import count_of
from datasets.importers.tables import read_table
from datasets.importers.tables.base import NoHeader

VOTE_ROLES, TRUTH_ROLES = ("item", "worker", "label"), ("truth_item", "truth")
# How data frames, databases and spreadsheets write a cell that has no value.
MISSING = {
    "NaN",
    "nan",
    "NAN",
    "<NA>",
    "NULL",
    "null",
    "\\N",
    "#N/A",
    "#VALUE!",
    "#REF!",
    "#DIV/0!",
}
# So do R and Python, but a label may be called this.
MAYBE_MISSING = {"NA", "N/A", "n/a", "None"}
NUMBER = re.compile(r"-?\d+(\.\d+)?")
WHOLE_AS_DECIMAL = re.compile(r"(-?\d+)\.0+")
LISTED_LABELS = 10


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file. The rest is worked out."""

    # Headings, by what their columns hold.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Cells that mean no label, and cells that are labels, whatever they look like.
    missing: Collection[str] = ()
    labels: Collection[str] = ()
    encoding: str = ""


@dataclass(frozen=True)
class VoteFile:
    name: str
    columns: Columns
    votes: Votes
    repeated_rows: int
    unlabelled: Counter[str]

    @property
    def vote_count(self) -> int:
        return sum(map(len, self.votes.values()))

    @property
    def notes(self) -> list[str]:
        counts = {"repeating an item and a worker (only the first vote counts)": self.repeated_rows}
        for mark, count in self.unlabelled.items():
            counts[f"with “{mark}” for no label" if mark else "with no label"] = count
        # Listed, since a stray "Yes" or "skip" is a class of its own and changes the rule.
        labels = Counter(label for by_worker in self.votes.values() for label in by_worker.values())
        listed = [f"“{label}” {n:,}" for label, n in labels.most_common()[-LISTED_LABELS:]]
        which = f"the rarest of {len(labels):,} labels" if len(labels) > LISTED_LABELS else "label"
        return [
            str(self.columns),
            f"Votes by {which}: {', '.join(listed)}.",
            *(f"Left out {count_of(n, 'row')} {why}." for why, n in counts.items() if n),
        ]


@dataclass(frozen=True)
class TruthFile:
    columns: Columns
    labels: dict[str, str]


def read_votes(path: Path, reading: Reading | None = None) -> VoteFile:
    rows = _Rows(path, VOTE_ROLES, reading or Reading())
    votes: dict[str, dict[str, str]] = defaultdict(dict)
    repeated = 0
    for _, (item, worker, label) in rows:
        repeated += worker in votes[item]
        votes[item].setdefault(worker, label)
    if not votes:
        raise Refusal(f"{path.name} has no votes. Add rows of item, worker and label.")
    file = VoteFile(path.name, rows.columns, dict(votes), repeated, rows.unlabelled)
    _check_columns(file, rows.table.columns)
    return file


def read_truth(path: Path, reading: Reading | None = None) -> TruthFile:
    rows = _Rows(path, TRUTH_ROLES, reading or Reading())
    truth: dict[str, str] = {}
    for line, (item, label) in rows:
        if truth.setdefault(item, label) != label:
            raise Refusal(
                f"{path.name}, line {line}: item “{item}” is “{label}” here and “{truth[item]}” "
                "above. Give each item one true label."
            )
    if not truth:
        raise Refusal(f"{path.name} has no labels. Add rows of item and label.")
    return TruthFile(rows.columns, truth)


def _check_columns(file: VoteFile, headings: list[str]) -> None:
    """Refuses a column that was taken for its heading, if the rows do not bear that out."""
    columns, rivals = file.columns, file.columns.rivals
    if "item" in rivals and file.repeated_rows:
        others = rivals["item"]
        if (
            not others
            and file.repeated_rows >= file.vote_count
            and columns.read["item"] != ["item"]
        ):
            others = [each for each in headings if each not in ("", *chain(*columns.read.values()))]
        if others:
            raise columns.doubt("item", others, "By the first, workers vote twice on an item.")
    if rivals.get("label") and all(len(set(its.values())) == 1 for its in file.votes.values()):
        raise columns.doubt("label", rivals["label"], "On the first, no two workers ever differ.")


class _Rows:
    """Gives the rows that have a label, each as its line's number and a cell for each role."""

    def __init__(self, path: Path, roles: Sequence[str], reading: Reading) -> None:
        self.name, self.reading, self.unlabelled = path.name, reading, Counter[str]()
        headings = reading.columns.get(roles[0]) or HEADINGS[roles[0]]
        try:
            self.table = read_table(
                path, name=path.name, key_headings=headings, encoding=reading.encoding
            )
        except NoHeader as refusal:
            raise Refusal(f"{refusal} Or choose a column with {option_for(roles[0])}.") from None
        self.columns = find_columns(path.name, self.table.columns, roles, reading.columns)
        self.table.check_whole(chain(*self.columns.read.values()))
        self.missing = {"", *MISSING.difference(reading.labels), *reading.missing}
        self.doubtful = MAYBE_MISSING.difference(reading.labels, reading.missing)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        *key_columns, [label_column] = self.columns.read.values()
        required, labels = list(chain(*key_columns)), set()
        for line, row in self.table.rows:
            for column in required:
                if row[column] in self.missing:
                    raise Refusal(
                        f"{self.name}, line {line}: no {column}. Fill it in or remove the row."
                    )
            label = normalize("NFC", row[label_column])
            if label in self.missing or label in self.doubtful:
                self.unlabelled[label] += 1
                continue
            # A data frame with one empty cell saves every 1 as 1.0, and a number format as 1.00.
            if whole := WHOLE_AS_DECIMAL.fullmatch(label):
                label = whole[1]
            labels.add(label)
            keys = [normalize("NFC", "/".join([row[c] for c in its])) for its in key_columns]
            yield line, [*keys, label]
        self._check_labels(labels)

    def _check_labels(self, labels: set[str]) -> None:
        # Among numbers, NA is no label. Among words it may be one, and None may be a count.
        for mark in sorted(self.doubtful & self.unlabelled.keys()):
            if mark == "None" or not all(map(NUMBER.fullmatch, labels)):
                raise Refusal(
                    f"In {self.name}, “{mark}” could be a label or a missing one. "
                    f"Give --label {mark} or --missing {mark}."
                )
        spellings = defaultdict(list)
        for label in sorted(labels):
            # 0.50 may be 0.5, but class 1.10 is not class 1.1.
            plain = label.rstrip("0") if "." in label and NUMBER.fullmatch(label) else label
            spellings[normalize("NFKC", plain).casefold().removesuffix(".")].append(label)
        alike = [its for its in spellings.values() if len(its) > 1]
        if alike and set(chain(*alike)).isdisjoint(self.reading.labels):
            first, second = alike[0][:2]
            raise Refusal(
                f"{self.name} has the labels “{first}” and “{second}”. Spell them alike, or give "
                f"--label {quote(first)} if they are two labels."
            )
