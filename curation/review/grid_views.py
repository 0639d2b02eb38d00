"""The curators' grids: of regions, and of images by one material. Decisions go through the API."""

import re
from collections.abc import Sequence
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import ProjectRequest, project_view
from curation.common.remembering import counted
from curation.filters.addresses import filtered
from curation.filters.bar import blame, filter_bar
from curation.filters.explorer import Filters
from curation.filters.grid import ORDERS, REVIEW_STATES, GridFilters, agreement, select_for_review
from curation.filters.queries import Query
from curation.filters.selecting import material_named, select
from curation.review.decisions import MAX_IMAGES, MAX_REGIONS
from curation.review.grid_pages import MISTAKES, screenful
from datasets.models import Image, Material, Presence, Project, Region, Review
from datasets.study.taxonomy import name_key

ID = re.compile(r"[0-9]{1,18}")
ORDER_TITLES = {name: order.title for name, order in ORDERS.items()} | {
    MISTAKES: "Likely mistakes first"
}


@project_view
@filtered(GridFilters, ranks=True)
def grid(request: ProjectRequest, project: Project, filters: Filters, query: Query) -> HttpResponse:
    order = asked if (asked := request.GET.get("order", "")) in ORDER_TITLES else "newest"
    regions = select_for_review(project, filters)
    shown = screenful(request, project, regions, query, order, filters)
    context: dict[str, Any] = {
        "project": project,
        "crops": _drawn(shown.rows),
        "after": shown.after,
    }
    if "HX-Request" in request.headers:
        return render(request, "curation/review/_grid_tiles.html", context)

    made = project.model_versions.exclude(ready_at=None).order_by("kind", "-number")
    kept = {"order": order} | query.parameters
    context |= filter_bar(project, filters, is_member=True, **kept) | {
        "count": counted(project, regions),
        "search": shown.search,
        "order": order,
        "orders": ORDER_TITLES,
        "review_states": REVIEW_STATES,
        "versions": made.values_list("maker", flat=True),
        "most_selected": MAX_REGIONS,
    }
    if not context["count"]:
        context["blamed"] = blame(filters, lambda f: select_for_review(project, f).exists(), **kept)
    return render(request, "curation/review/grid.html", context)


@project_view
def tiles(request: HttpRequest, project: Project) -> HttpResponse:
    """Those with these ids, afresh."""
    regions = project.regions.filter(pk__in=_ids(request)).exclude(review=Review.REPLACED)
    newest_first = regions.annotate(agreement=agreement()).order_by("-id")
    context = {"project": project, "crops": _drawn(list(newest_first))}
    return render(request, "curation/review/_grid_tiles.html", context)


@project_view
@filtered(ranks=True)
def image_grid(
    request: ProjectRequest, project: Project, filters: Filters, query: Query
) -> HttpResponse:
    about, images = (
        _about(request, project, filters.get("material", query.words)),
        select(project, filters).images(),
    )
    shown = screenful(request, project, images, query, "", filters | {"about": about.name})
    context = _image_tiles(project, about, shown.rows) | {"after": shown.after}
    if "HX-Request" in request.headers:
        return render(request, "curation/review/_image_tiles.html", context)

    kept = {"about": about.name} | query.parameters
    context |= filter_bar(project, filters, is_member=True, **kept)
    context |= {
        "count": counted(project, images),
        "search": shown.search,
        "most_selected": MAX_IMAGES,
    }
    if not context["count"]:
        context["blamed"] = blame(filters, lambda f: select(project, f).images().exists(), **kept)
    return render(request, "curation/review/image_grid.html", context)


@project_view
def image_tiles(request: HttpRequest, project: Project) -> HttpResponse:
    images = list(project.images.filter(pk__in=_ids(request)))
    context = _image_tiles(project, _about(request, project), images)
    return render(request, "curation/review/_image_tiles.html", context)


def _ids(request: HttpRequest) -> list[str]:
    return ID.findall(request.GET.get("ids", ""))[: 2 * MAX_REGIONS]


def _drawn(regions: list[Region]) -> list[DrawnRegion]:
    # Fetched afterwards, or the database would sort every outline along with its region.
    prefetch_related_objects(regions, *DRAWING_NEEDS)
    return list(map(DrawnRegion, regions))


def _about(request: HttpRequest, project: Project, words: str = "") -> Material:
    """The one that was asked for, or else filtered or searched for, or else the first."""
    if name := request.GET.get("about"):
        return material_named(project, name)
    materials = project.materials.live()
    return next((it for it in materials if name_key(it.name) == name_key(words)), materials[0])


def _image_tiles(project: Project, about: Material, images: Sequence[Image]) -> dict[str, Any]:
    known = {it.image_id: it for it in Presence.objects.filter(material=about, image__in=images)}
    return {"project": project, "about": about, "tiles": [(it, known.get(it.pk)) for it in images]}
