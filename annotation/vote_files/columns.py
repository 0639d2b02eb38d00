"""Finds which columns of a table of votes hold the item, the worker and the label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from common.errors import Refusal
from datasets.importers.tables.base import column_key


def _with_ids(*headings: str) -> tuple[str, ...]:
    return tuple(heading + suffix for heading in headings for suffix in ("", " id"))


ITEM_HEADINGS = (
    *_with_ids("item", "task", "question", "subject", "image", "stimulus", "sample", "example"),
    *("subject ids", "file", "file name", "image name", "image url"),
)
# By what a column holds, the headings that tools give it.
HEADINGS = {
    "item": ITEM_HEADINGS,
    "worker": (
        *_with_ids("worker", "annotator", "rater", "labeler", "labeller", "participant", "user"),
        "user name",
    ),
    "label": (
        *("label", "label id", "answer", "response", "vote", "choice", "annotation", "rating"),
        *("judgment", "judgement", "guess"),
    ),
    "truth_item": ITEM_HEADINGS,
    "truth": (
        *("truth", "ground truth", "true label", "correct answer", "gold", "gold label"),
        *("label", "label id", "answer"),
    ),
}


@dataclass(frozen=True)
class Columns:
    file_name: str
    # By what they hold. An item can take several, such as a subject and a task.
    read: dict[str, list[str]]
    # For each that the user did not choose, the others that fit.
    rivals: dict[str, list[str]]

    def __str__(self) -> str:
        stated = (f"the {_noun(role)} from {_quoted(its)}" for role, its in self.read.items())
        return f"{self.file_name}: read {', '.join(stated)}."

    def doubt(self, role: str, others: list[str], reason: str) -> Refusal:
        return _which(self.file_name, role, [*self.read[role], *others], f" {reason}")


def find_columns(
    file_name: str, columns: list[str], roles: Sequence[str], chosen: Mapping[str, Sequence[str]]
) -> Columns:
    """Of several that fit, only one that is headed with the role's own name is taken."""
    read = {
        role: [_named(file_name, columns, heading) for heading in chosen[role]]
        for role in roles
        if chosen.get(role)
    }
    taken = [column for its in read.values() for column in its]
    if len(set(taken)) < len(taken):
        raise Refusal(f"One column of {file_name} was chosen twice. Give each option its own.")
    free, rivals = [column for column in columns if column and column not in taken], {}
    for role in (role for role in roles if role not in read):
        # Beside any other column, one headed "truth" is not the vote.
        headings = HEADINGS[role] + ("truth",) * (role == "label" and len(free) == 1)
        keys = list(map(column_key, headings))
        fitting = [column for column in free if column_key(column) in keys]
        best = [column for column in fitting if column_key(column) == keys[0]] or fitting
        if len(best) > 1:
            raise _which(file_name, role, fitting)
        if not best:
            wanted = "label" if role == "truth" else headings[0]
            raise Refusal(
                f"{file_name} has no column headed “{wanted}”. Add that heading, or choose a "
                f"column with {option_for(role)}."
            )
        read[role], rivals[role] = best, [column for column in fitting if column not in best]
        free.remove(best[0])
    return Columns(file_name, {role: read[role] for role in roles}, rivals)


def option_for(role: str) -> str:
    return f"--{role.replace('_', '-')}-column"


def _named(file_name: str, columns: list[str], heading: str) -> str:
    alike = [column for column in columns if column_key(column) == column_key(heading)]
    if heading in columns or len(alike) == 1:
        return heading if heading in columns else alike[0]
    raise Refusal(f"{file_name} has no column headed “{heading}”. It has {_quoted(columns)}.")


def _which(file_name: str, role: str, columns: list[str], reason: str = "") -> Refusal:
    both = ", once for each that is part of it" * role.endswith("item")
    return Refusal(
        f"In {file_name} the {_noun(role)} could be {_quoted(columns, 'or')}.{reason} "
        f"Choose with {option_for(role)}{both}."
    )


def _noun(role: str) -> str:
    return role.removeprefix("truth_")


def _quoted(columns: list[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(f"“{column}”" for column in columns)
