"""What the filter bar shows: the filters in force, each removable, and values to choose from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.utils.http import urlencode

from curation.common.remembering import counted, remembered, remembered_of
from curation.filters.columns import extra_columns
from curation.filters.explorer import Filters
from curation.filters.grid import REVIEW_STATES
from datasets.models import Origin, Project, Split
from datasets.projects.studies import label_names
from datasets.subsets import Subset

MOST_SUGGESTIONS = 200
WORDING = {
    "materials_all": "all of: {}",
    "materials_any": "any of: {}",
    "materials_none": "not known to show: {}",
    "absent": "absent: {}",
    "subset": "subset: {}",
    "min_pixels": "{} pixels or more",
    "min_size": "box of {:g}% or more",
    "max_size": "box of {:g}% or less",
    "title": "title: {}",
    "artist": "artist: {}",
    "gallery": "gallery: {}",
    "text": "“{}”",
    "year_from": "from {}",
    "year_to": "until {}",
    "split": "{} images",
    "covering": "{}% or more of the map",
    "unreviewed": "with unreviewed model regions",
    "origin": "box by {}",
    "worker": "worker {}",
    "min_score": "score from {}",
    "max_score": "score up to {}",
    "max_agreement": "agreement up to {:.0%}",
    "image": "image {}",
}


@dataclass(frozen=True)
class Chip:
    text: str
    # The query without it.
    query: str


def query_of(filters: Mapping[str, Any]) -> str:
    return urlencode({k: "true" if v is True else v for k, v in filters.items()}, doseq=True)


def wording(name: str, value: Any) -> str:
    if name == "review":
        return REVIEW_STATES[value].lower()
    return WORDING.get(name, "{}").format(", ".join(value) if isinstance(value, list) else value)


def without(filters: Filters, name: str) -> Filters:
    # A share of the map is of a material, and goes with it.
    gone = {name, "covering"} if name == "material" else {name}
    return {k: v for k, v in filters.items() if k not in gone}


def describe(filters: Filters, **kept: Any) -> list[Chip]:
    return [
        Chip(wording(name, value), query_of(without(filters, name) | kept))
        for name, value in filters.items()
    ]


def blame(filters: Filters, finds_any: Callable[[Filters], bool], **kept: Any) -> list[Chip]:
    """Of filters that choose nothing: those without which there would be something.

    If no one is enough to take away, those that choose nothing even by themselves.
    """
    chips = dict(zip(filters, describe(filters, **kept), strict=True))
    if enough := [chip for name, chip in chips.items() if finds_any(without(filters, name))]:
        return enough
    alone = (name for name in chips if name != "covering" and not finds_any({name: filters[name]}))
    return [chips[name] for name in alone]


def filter_bar(
    project: Project, filters: Filters, *, is_member: bool, **kept: Any
) -> dict[str, Any]:
    """`kept` are parts of the address that are not filters, such as the order."""
    return {
        "project": project,
        "filters": filters,
        "query": query_of(filters),
        "chips": describe(filters, **kept),
        "materials": label_names(project),
        "artists": _most_common(project, "artist"),
        "galleries": _most_common(project, "gallery"),
        "label": filters.get("fine_label") or filters.get("material"),
        "splits": Split.values,
        "origins": Origin.values,
        "columns": extra_columns(project),
        "saved_subsets": project.saved_subsets.order_by("name") if is_member else (),
        "has_maps": project.model_versions.filter(maps__isnull=False).exists(),
    }


def subset_counts(subset: Subset, filters: Filters) -> dict[str, int]:
    project = subset.project
    return {
        "image_count": counted(project, subset.images(), subset.sight),
        "region_count": counted(project, subset.regions(), subset.sight),
        "held_back": remembered_of(subset, ("held back", filters), subset.count_held_back),
        "counts_may_lag": project.is_large,
    }


def _most_common(project: Project, field: str) -> list[str]:
    tallied = project.images.exclude(**{field: ""}).values_list(field).annotate(count=Count("id"))
    most = tallied.order_by("-count", field)[:MOST_SUGGESTIONS]
    return remembered(project, field, lambda: sorted(value for value, _ in most.all()))
