"""The dataset as anyone who may see it does: images, regions and statistics, under one filter."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from curation.common.downloads import table_response
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import ProjectRequest, public_view
from curation.common.remembering import paginator, remembered_of
from curation.explorer import charts
from curation.explorer.image_page import with_materials
from curation.filters.addresses import filtered, readers_subset
from curation.filters.bar import filter_bar, subset_counts
from curation.filters.explorer import Filters, map_shares
from datasets.exporters.base import snapshot
from datasets.models import Project
from datasets.statistics.heatmaps import heatmaps
from datasets.statistics.report import gather_statistics
from datasets.statistics.tables import TABLES, heatmap_table, statistics_table
from datasets.subsets import Subset

PER_PAGE = 60


@public_view
@filtered()
def images(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    shown = subset.images()
    if "covering" in filters:
        share = Subquery(map_shares(project, filters).values("share"))
        shown = shown.annotate(share=share).order_by("-share", "id")
    page = paginator(project, shown, PER_PAGE, subset.sight).get_page(request.GET.get("page"))
    context = {"page": page, "cards": with_materials(subset, list(page))}
    return _render(request, "images", subset, filters, context)


@public_view
@filtered()
def regions(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    shown = subset.regions().prefetch_related(*DRAWING_NEEDS)
    page = paginator(project, shown, PER_PAGE, subset.sight).get_page(request.GET.get("page"))
    context = {"page": page, "crops": [DrawnRegion(region) for region in page]}
    return _render(request, "regions", subset, filters, context)


@public_view
@filtered()
def statistics(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    gather = snapshot()(lambda: gather_statistics(subset))
    context = charts.chart_context(remembered_of(subset, ("statistics", filters), gather))
    return _render(request, "statistics", subset, filters, context)


@public_view
@filtered()
def heatmap_page(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    every = remembered_of(subset, ("heatmaps", filters), lambda: heatmaps(subset))
    page = Paginator(every, 2 * PER_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "heatmaps": [(each, charts.heatmap_pictures(each)) for each in page]}
    return _render(request, "heatmaps", subset, filters, context)


@public_view
@filtered()
def numbers(
    request: ProjectRequest, project: Project, filters: Filters, table: str
) -> HttpResponse:
    with snapshot():
        subset = readers_subset(request, project, filters)
        if table == "heatmaps":
            return table_response(project, heatmap_table(heatmaps(subset)))
        if table not in TABLES:
            raise Http404
        return table_response(project, statistics_table(table, gather_statistics(subset)))


def _render(
    request: HttpRequest, view: str, subset: Subset, filters: Filters, context: dict[str, Any]
) -> HttpResponse:
    context = filter_bar(subset.project, filters) | subset_counts(subset, filters) | context
    return render(request, f"curation/explorer/{view}.html", context)
