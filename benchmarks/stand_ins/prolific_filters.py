"""Prolific's filters: the listing, what a study may select from it, and who then passes.

The ids of the choices are not those of the live service, so that only reading them works.
"""

from collections.abc import Mapping
from typing import Any

from benchmarks.stand_ins import prolific_rules as rules
from benchmarks.stand_ins.prolific_records import Group
from benchmarks.stand_ins.server import Json

COUNTRY, LANGUAGE, APPROVAL_RATE = (
    "current-country-of-residence",
    "fluent-languages",
    "approval_rate",
)
BLOCKLIST, ALLOWLIST = "participant_group_blocklist", "participant_group_allowlist"
CHOICES = {
    COUNTRY: ("Kenya", "Netherlands", "Côte d'Ivoire", "United States", "Japan", "United Kingdom"),
    LANGUAGE: ("Rather not say", "Dutch", "English", "French", "Japanese", "Swahili"),
    "handedness": ("Right-handed", "Left-handed"),
}
RANGES = {APPROVAL_RATE: (0, 100), "age": (18, 100)}
ORDINARY_PARTICIPANT = {COUNTRY: ["United Kingdom"], LANGUAGE: ["English"], APPROVAL_RATE: 99}
LEAST_COUNT_SHOWN = 25


def listing(groups: Mapping[str, Group]) -> dict[str, Json]:
    """By id."""

    def select(data_type: str, choices: dict[str, str]) -> Json:
        return {"type": "select", "data_type": data_type, "choices": choices}

    listed = {
        filter_id: select("ChoiceID", {str(at): name for at, name in enumerate(names)})
        for filter_id, names in CHOICES.items()
    }
    for filter_id, (least, most) in RANGES.items():
        listed[filter_id] = {"type": "range", "data_type": "integer", "min": least, "max": most}
    for filter_id in (BLOCKLIST, ALLOWLIST):
        listed[filter_id] = select("ParticipantGroupID", {g.id: g.name for g in groups.values()})
    return {
        filter_id: {"filter_id": filter_id, "title": filter_id.capitalize()} | fields
        for filter_id, fields in listed.items()
    }


def check(filters: list[Json], groups: Mapping[str, Group]) -> None:
    listed = listing(groups)
    for chosen in filters:
        if (known := listed.get(chosen.get("filter_id", ""))) is None:
            raise rules.invalid("filters", f"There is no filter {chosen.get('filter_id')!r}.")
        if known["type"] == "select":
            selection = {"selected_values": rules.list_of(rules.one_of(*known["choices"]), 1)}
        else:
            selection = {"selected_range": rules.is_object}
        rules.check_fields(chosen, {"filter_id": rules.is_text} | selection)
        if known["type"] == "range":
            _check_range(chosen["selected_range"], known)
    if len({chosen["filter_id"] for chosen in filters}) < len(filters):
        raise rules.invalid("filters", "A filter is given twice.")


def passes(chosen: Json, profile: Json) -> bool:
    """For a filter that is not about groups. A profile has choices by name, and numbers."""
    filter_id = chosen["filter_id"]
    if filter_id not in profile:
        return False
    if filter_id in RANGES:
        lower, upper = _bounds(chosen["selected_range"], *RANGES[filter_id])
        return bool(lower <= profile[filter_id] <= upper)
    return any(
        CHOICES[filter_id][int(at)] in profile[filter_id] for at in chosen["selected_values"]
    )


def _check_range(bounds: Json, known: Json) -> None:
    def is_bound(value: Any) -> bool:
        return value is None or (type(value) is int and known["min"] <= value <= known["max"])

    rules.check_fields(bounds, {}, {"lower": is_bound, "upper": is_bound})
    lower, upper = _bounds(bounds, known["min"], known["max"])
    if set(bounds.values()) <= {None} or lower > upper:
        raise rules.invalid("selected_range", "Give a bound, and the lower one first.")


def _bounds(bounds: Json, least: int, most: int) -> tuple[int, int]:
    lower, upper = bounds.get("lower"), bounds.get("upper")
    return least if lower is None else lower, most if upper is None else upper
