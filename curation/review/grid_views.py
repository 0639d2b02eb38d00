"""The curators' grid of regions. Its decisions go through the API."""

import re
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import project_view
from curation.common.remembering import counted
from curation.filters.addresses import filtered
from curation.filters.bar import filter_bar
from curation.filters.explorer import Filters
from curation.filters.grid import ORDERS, REVIEW_STATES, GridFilters, in_order, select_for_review
from curation.review.decisions import MAX_REGIONS
from datasets.models import Origin, Project, Region, Review

TILES_AT_A_TIME = 60
CURSOR = re.compile(r"(-?[0-9]+\.?[0-9]*(?:e[-+][0-9]+)?)_([0-9]{1,18})")
ID = re.compile(r"[0-9]{1,18}")


@project_view
@filtered(GridFilters)
def grid(request: HttpRequest, project: Project, filters: Filters) -> HttpResponse:
    order = asked if (asked := request.GET.get("order", "")) in ORDERS else "newest"
    cursor = CURSOR.fullmatch(request.GET.get("after", ""))
    regions = select_for_review(project, filters)
    ordered = in_order(regions, order, (float(cursor[1]), int(cursor[2])) if cursor else None)
    shown = _drawn(ordered[: TILES_AT_A_TIME + 1])
    context: dict[str, Any] = {"project": project, "crops": shown[:TILES_AT_A_TIME]}
    if len(shown) > TILES_AT_A_TIME:
        last: Any = shown[-2].region
        context["after"] = f"{last.sort_key!r}_{last.pk}"
    if "HX-Request" in request.headers:
        return render(request, "curation/review/_grid_tiles.html", context)

    made = project.model_versions.exclude(ready_at=None).order_by("kind", "-number")
    context |= filter_bar(project, filters, order=order) | {
        "count": counted(project, regions),
        "order": order,
        "orders": ORDERS,
        "origins": Origin.values,
        "review_states": REVIEW_STATES,
        "versions": made.values_list("maker", flat=True),
        "most_selected": MAX_REGIONS,
    }
    return render(request, "curation/review/grid.html", context)


@project_view
def tiles(request: HttpRequest, project: Project) -> HttpResponse:
    """Those with these ids, afresh."""
    ids = ID.findall(request.GET.get("ids", ""))[: 2 * MAX_REGIONS]
    regions = project.regions.filter(pk__in=ids).exclude(review=Review.REPLACED)
    context = {"project": project, "crops": _drawn(in_order(regions, "newest", None))}
    return render(request, "curation/review/_grid_tiles.html", context)


def _drawn(regions: QuerySet[Region]) -> list[DrawnRegion]:
    # Fetched afterwards, or the database would sort every outline along with its region.
    return [DrawnRegion(region) for region in regions.prefetch_related(*DRAWING_NEEDS)]
