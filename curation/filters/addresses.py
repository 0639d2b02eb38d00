"""Pages whose filters are in their address."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from common.errors import Refusal
from curation.common.guards import ProjectRequest, View
from curation.filters.bar import query_of
from curation.filters.explorer import MAX_TEXT_LENGTH, ExplorerFilters, Filters, read_filters
from curation.filters.queries import Query, read_query
from curation.filters.search import read_typed
from curation.filters.selecting import select
from datasets.models import Project
from datasets.subsets import Subset

# The search box.
TYPED = "q"
# Parts of an address that are neither filters nor the query.
KEPT = ("order", "about")
YEARS = {"year_from", "year_to"}


def filtered(
    kind: type[ExplorerFilters] = ExplorerFilters, *, ranks: bool = False
) -> Callable[[View], View]:
    """Gives the view its filters and, if it `ranks`, its query.

    A form's address is first tidied into one worth sharing.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def reading(request: ProjectRequest, project: Project, **kwargs: Any) -> HttpResponseBase:
            try:
                filters = read_filters(
                    project, request.GET, kind, search_wins=True, access=request.access
                )
                select(project, filters)
                query = read_query(request.GET)
                if TYPED in request.GET:
                    filters, query = _with_typed(request, project, filters, query)
                elif query and not ranks:
                    raise Refusal(
                        "A search only puts things in order. Save its best as a subset first."
                    )
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect(request.path if request.method == "GET" else project)
            if TYPED in request.GET or "search" in request.GET:
                path = (
                    request.path if ranks or not query else reverse("images", args=[project.slug])
                )
                kept = {name: request.GET[name] for name in KEPT if request.GET.get(name)}
                return redirect(f"{path}?{query_of(filters | query.parameters | kept)}".rstrip("?"))
            return view(request, project, filters, **kwargs, **({"query": query} if ranks else {}))

        return reading

    return decorate


def _with_typed(
    request: ProjectRequest, project: Project, filters: Filters, query: Query
) -> tuple[Filters, Query]:
    """Years and labels become filters, and the rest is looked for in the pictures.

    So is a label that no image has yet, since then only the pictures can say where it is.
    """
    typed = request.GET[TYPED][:MAX_TEXT_LENGTH].replace("\0", "")

    def is_in_use(label: Filters) -> bool:
        return select(project, label, request.embargo.sight).images().exists()

    terms = read_typed(project, typed, is_in_use)
    if words := terms.pop("text", ""):
        query = Query(words=str(words))
    replaced = YEARS if YEARS & terms.keys() else set()
    return {k: v for k, v in filters.items() if k not in replaced} | terms, query


def readers_subset(request: ProjectRequest, project: Project, filters: Filters) -> Subset:
    return select(project, filters, request.embargo.sight)
