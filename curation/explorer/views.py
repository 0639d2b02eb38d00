"""The dataset as anyone who may see it does: images, regions and statistics, under one filter."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet, Subquery, prefetch_related_objects
from django.http import Http404, HttpResponse
from django.shortcuts import render

from curation.common.downloads import table_response
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import ProjectRequest, public_view
from curation.common.remembering import paginator, remembered_of
from curation.explorer import charts
from curation.explorer.image_page import with_materials
from curation.filters.addresses import filtered, readers_subset
from curation.filters.bar import blame, filter_bar, query_of, subset_counts
from curation.filters.explorer import Filters
from curation.filters.queries import Query
from curation.filters.selecting import map_shares, mentioning, select
from curation.search.results import search_for_page
from datasets.exporters.base import snapshot
from datasets.models import Project
from datasets.statistics.heatmaps import heatmaps
from datasets.statistics.report import gather_statistics
from datasets.statistics.tables import TABLES, heatmap_table, statistics_table
from datasets.subsets import Subset

PER_PAGE = 60
IN_CATALOGUE = 6
NO_QUERY = Query()


@public_view
@filtered(ranks=True)
def images(
    request: ProjectRequest, project: Project, filters: Filters, query: Query
) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    shown, context = _searched(request, subset, subset.images(), filters, query)
    if "covering" in filters:
        share = Subquery(map_shares(project, filters).values("share"))
        shown = shown.annotate(share=share).order_by("-share", "id")
    if "results" in context:
        context["catalogue"] = _in_the_catalogue(subset, query, filters)
    else:
        page = paginator(project, shown, PER_PAGE, subset.sight).get_page(request.GET.get("page"))
        context |= {"page": page, "cards": with_materials(subset, list(page))}
    return _render(request, "images", subset, filters, context, query)


@public_view
@filtered(ranks=True)
def regions(
    request: ProjectRequest, project: Project, filters: Filters, query: Query
) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    shown, context = _searched(request, subset, subset.regions(), filters, query)
    if "results" in context:
        found = [result.hit.found for result in context["results"]]
        prefetch_related_objects(found, *DRAWING_NEEDS)
        context["crops"] = list(zip(map(DrawnRegion, found), context["results"], strict=True))
    else:
        shown = shown.prefetch_related(*DRAWING_NEEDS)
        page = paginator(project, shown, PER_PAGE, subset.sight).get_page(request.GET.get("page"))
        context |= {"page": page, "crops": [(DrawnRegion(region), None) for region in page]}
    return _render(request, "regions", subset, filters, context, query)


@public_view
@filtered()
def statistics(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    subset = readers_subset(request, project, filters)
    gather = snapshot()(lambda: gather_statistics(subset, most_paired=charts.MOST_BARS))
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


def _searched(
    request: ProjectRequest, subset: Subset, rows: QuerySet[Any], filters: Filters, query: Query
) -> tuple[QuerySet[Any], dict[str, Any]]:
    """A page of `results`; or else the rows to list, which is all that a catalogue can do."""
    if not query:
        return rows, {}
    search = search_for_page(request, subset.project, rows, query, filters)
    if search.trouble:
        return mentioning(rows, query.words), {"search": search}
    page = Paginator(search.results, PER_PAGE).get_page(request.GET.get("page"))
    return rows, {"search": search, "page": page, "results": list(page)}


def _in_the_catalogue(subset: Subset, query: Query, filters: Filters) -> dict[str, Any] | None:
    if not query.words:
        return None
    mentioned = mentioning(subset.images(), query.words)
    first = remembered_of(
        subset, ("mentions", query.words, filters), lambda: list(mentioned[: IN_CATALOGUE + 1])
    )
    return {
        "images": first[:IN_CATALOGUE],
        "has_more": len(first) > IN_CATALOGUE,
    }


def _render(
    request: ProjectRequest,
    view: str,
    subset: Subset,
    filters: Filters,
    context: dict[str, Any],
    query: Query = NO_QUERY,
) -> HttpResponse:
    project, kept = subset.project, query.parameters
    context |= filter_bar(project, filters, is_member=request.access.is_member, **kept)
    context |= subset_counts(subset, filters)
    context["query_with_search"] = query_of(filters | query.unmarked.parameters)
    if not context["image_count"]:
        context["blamed"] = blame(
            filters, lambda f: select(project, f, subset.sight).images().exists(), **kept
        )
    elif view == "regions" and not context["region_count"]:
        context["blamed"] = blame(
            filters, lambda f: select(project, f, subset.sight).regions().exists(), **kept
        )
    return render(request, f"curation/explorer/{view}.html", context)
