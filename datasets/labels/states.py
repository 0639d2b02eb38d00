"""Labels as plain values, so that a decision can be described and taken back."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

from django.db.models import QuerySet

from datasets.models import Outline, Presence, Region, Review
from datasets.models.labels import VECTORS_OWED

State = dict[str, Any]
Rows = Iterable[State]

# What a curator's word on a material sets, as it is without one. The rest follows.
UNSAID: State = {"by_curator": "", "withdrawn_reviews": {}, "times_reasked": 0}
PRESENCE_FIELDS = ("state", "origin", *UNSAID)
FINE_FIELDS = ("fine_state", "fine_label_id", "fine_origin", "fine_maker_id")
BOX_FIELDS = ("x0", "y0", "x1", "y1", "extreme_points", "origin", "score")
OWED_FIELDS = ("corrections", "outline_owed", "outline_error")
OUTLINE_FIELDS = ("segmentation", "area", "maker_id", "origin", "review", "is_seen", "quality")
# Each group is restored whole or not at all: an outline fits only the box that it was made for.
REGION_GROUPS = (("review",), FINE_FIELDS, (*BOX_FIELDS, *OWED_FIELDS, "outline"))

REVIEW_SUMMARIES: dict[str, str] = {
    Review.ACCEPTED: "accepted it",
    Review.REJECTED: "rejected it",
    Review.UNREVIEWED: "left it unreviewed",
    Review.REPLACED: "removed it",
}


class Label(NamedTuple):
    image_id: int
    material_id: int
    # None for the material's presence.
    region_id: int | None


def read_states(presences: QuerySet[Presence], regions: QuerySet[Region]) -> dict[Label, State]:
    """Locks the regions, so that no outline arrives between two readings."""
    states = {
        Label(row.pop("image"), row.pop("material"), None): row
        for row in cast(Rows, presences.values("image", "material", *PRESENCE_FIELDS))
    }
    fields = ("id", "image", "material", "review", *FINE_FIELDS, *BOX_FIELDS, *OWED_FIELDS)
    locked = list(cast(Rows, regions.order_by("id").select_for_update(no_key=True).values(*fields)))
    stored = Outline.objects.filter(region__in=[row["id"] for row in locked])
    outlines = {
        row.pop("region"): row for row in cast(Rows, stored.values("region", *OUTLINE_FIELDS))
    }
    for row in locked:
        label = Label(row.pop("image"), row.pop("material"), row.pop("id"))
        states[label] = row | {"outline": outlines.get(label.region_id)}
    return states


def overwritten(label: Label, before: State | None, after: State | None) -> State | None:
    """The part of `before` that `restore` needs."""
    if label.region_id is None or before is None or after is None:
        return before
    groups = (group for group in REGION_GROUPS if _differ(before, after, group))
    return {field: before[field] for group in groups for field in group}


def restore(label: Label, state: State | None) -> None:
    """Derive afterwards."""
    if label.region_id is None:
        pair: State = {"image_id": label.image_id, "material_id": label.material_id}
        said = {field: (state or UNSAID)[field] for field in UNSAID}
        Presence.objects.update_or_create(**pair, defaults=said)
        return
    # A new region is hidden, not deleted: workers may have answered about it since.
    fields: State = dict(state or {"review": Review.REPLACED})
    if "x0" in fields:
        fields |= VECTORS_OWED
    if "outline" in fields:
        Outline.objects.filter(region=label.region_id).delete()
        if outline := fields.pop("outline"):
            Outline.objects.create(region_id=label.region_id, **outline)
    Region.objects.filter(pk=label.region_id).update(**fields)


def summarise(
    label: Label, before: State | None, after: State | None, name_of: Callable[[int], str]
) -> str:
    """`name_of` gives a fine label's."""
    if after is None:
        return "left it unknown"
    if label.region_id is None:
        if before and after["times_reasked"] > before["times_reasked"]:
            return "asked for its boxes again"
        if after["by_curator"] not in ("", (before or UNSAID)["by_curator"]):
            return f"marked it {after['state']}"
        return f"left it {after['state']}"
    return " and ".join(_region_summaries(before, after, name_of)) if before else "added it"


def _region_summaries(before: State, after: State, name_of: Callable[[int], str]) -> Iterator[str]:
    old, new = before["outline"] or {}, after["outline"] or {}
    if new and new["segmentation"] != old.get("segmentation"):
        yield "changed its outline"
    elif _differ(before, after, BOX_FIELDS):
        yield "moved its points"
    elif new != old:
        is_approved = new.get("review") == Review.ACCEPTED
        yield "approved its outline" if is_approved else "took back its outline's approval"
    if _differ(before, after, FINE_FIELDS):
        label_id = after["fine_label_id"]
        yield f"labelled it {name_of(label_id)}" if label_id else "cleared its fine label"
    if before["review"] != after["review"]:
        yield REVIEW_SUMMARIES[after["review"]]


def _differ(before: State, after: State, fields: tuple[str, ...]) -> bool:
    return any(before[field] != after[field] for field in fields)
