"""Pages whose filters are in their address."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from common.errors import Refusal
from curation.common.guards import ProjectRequest, View
from curation.filters.bar import query_of
from curation.filters.explorer import ExplorerFilters, Filters, read_filters, select
from datasets.models import Project
from datasets.subsets import Subset


def filtered(kind: type[ExplorerFilters] = ExplorerFilters) -> Callable[[View], View]:
    """Gives the view its filters. A form's address is first tidied into one worth sharing."""

    def decorate(view: View) -> View:
        @wraps(view)
        def reading(request: HttpRequest, project: Project, **kwargs: Any) -> HttpResponseBase:
            try:
                filters = read_filters(project, request.GET, kind, search_wins=True)
                select(project, filters)
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect(request.path)
            if "search" in request.GET:
                order = {"order": request.GET["order"]} if request.GET.get("order") else {}
                return redirect(f"{request.path}?{query_of(filters | order)}".rstrip("?"))
            return view(request, project, filters, **kwargs)

        return reading

    return decorate


def readers_subset(request: ProjectRequest, project: Project, filters: Filters) -> Subset:
    return select(project, filters, request.embargo.sight)
