"""The page of saved subsets, and the buttons that make and steer them."""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from common import model_service
from common.errors import Refusal
from curation.common.guards import project_button, project_view, public_view
from curation.filters.addresses import filtered
from curation.filters.explorer import Filters
from curation.search import saving
from datasets.models import Project, SavedSubset
from datasets.projects import saved_subsets
from ml.inference.queries import ByTheService

NUMBER = re.compile(r"[0-9]{1,18}")


@project_view
def subsets(request: HttpRequest, project: Project) -> HttpResponse:
    context = {"subsets": saving.with_counts(project), "crowd_choices": SavedSubset.Crowd.choices}
    return render(request, "curation/search/subsets.html", {"project": project, **context})


@project_button
@filtered()
def save(request: HttpRequest, project: Project, filters: Filters) -> HttpResponseBase:
    """A ranking sends the ids that it showed, so that what is saved is what was seen."""
    ids, posted = None, request.POST
    if "ids" in posted:
        count = int(found[0]) if (found := NUMBER.fullmatch(posted.get("count", ""))) else 0
        ids = list(map(int, NUMBER.findall(posted["ids"])))[: min(count, saving.MOST_IDS)]
    chosen = saving.chosen(project, posted.get("of", ""), filters, ids)
    saved = saved_subsets.save(project, posted.get("name", ""), chosen)
    messages.success(request, f"Saved “{saved}”. No label has changed.")
    return redirect("subsets", project.slug)


@project_button
def give_to_crowd(request: HttpRequest, project: Project, subset_id: int) -> None:
    saved = get_object_or_404(project.saved_subsets, pk=subset_id)
    if (crowd := request.POST.get("crowd", "")) not in SavedSubset.Crowd.values:
        raise Refusal("Choose when the crowd is to do these.")
    saved_subsets.give_to_crowd(saved, crowd)


@project_button
def delete(request: HttpRequest, project: Project, subset_id: int) -> None:
    saved_subsets.delete(get_object_or_404(project.saved_subsets, pk=subset_id))


@public_view
def warm_up(request: HttpRequest, project: Project) -> HttpResponse:
    """Loading the model takes about as long as typing a first query."""
    if project.images.filter(search_owed=False).exists():
        ByTheService().warm_up()
    return HttpResponse(status=204)


@public_view
def await_model(request: HttpRequest, project: Project) -> HttpResponse:
    """Has the page load again once there is more to show, or another cause to give."""
    try:
        is_loading = ByTheService().is_loading()
    except model_service.Unavailable as error:
        is_loading = isinstance(error, model_service.Busy)
    return HttpResponse(status=204) if is_loading else HttpResponse(headers={"HX-Refresh": "true"})
