"""What the filter bar shows: the filters in force, each removable, and values to choose from."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.utils.http import urlencode

from curation.common.remembering import counted, remembered, remembered_of
from curation.filters.explorer import Filters
from curation.filters.grid import REVIEW_STATES
from datasets.models import Project, Split
from datasets.subsets import Subset

MOST_SUGGESTIONS = 200
WORDING = {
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


def query_of(filters: Filters) -> str:
    return urlencode({k: "true" if v is True else v for k, v in filters.items()})


def describe(filters: Filters, **kept: str) -> list[Chip]:
    chips = []
    for name, value in filters.items():
        # A share of the map is of a material, and goes with it.
        gone = {name, "covering"} if name == "material" else {name}
        rest = {k: v for k, v in filters.items() if k not in gone}
        text = (
            REVIEW_STATES[value].lower()
            if name == "review"
            else WORDING.get(name, "{}").format(value)
        )
        chips.append(Chip(text, query_of(rest | kept)))
    return chips


def filter_bar(project: Project, filters: Filters, **kept: str) -> dict[str, Any]:
    """`kept` are parts of the address that are not filters, such as the order."""
    return {
        "project": project,
        "filters": filters,
        "query": query_of(filters),
        "chips": describe(filters, **kept),
        "materials": project.materials.live().prefetch_related("fine_labels"),
        "artists": _most_common(project, "artist"),
        "galleries": _most_common(project, "gallery"),
        "splits": Split.values,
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
