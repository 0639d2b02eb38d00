"""The pages that show what a removal takes, and ask."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from common.errors import Refusal
from curation.campaigns.rows import campaign_rows
from curation.common.guards import ProjectRequest, curator, owner_view, project_view
from curation.filters.addresses import filtered
from curation.filters.bar import describe, filter_bar
from curation.filters.explorer import Filters
from curation.filters.selecting import select
from curation.removing import starting
from curation.removing.effects import survey
from curation.removing.targets import Target, imports_of
from datasets.models import Project
from datasets.projects import lifecycle

PER_PAGE = 60
PICTURES_SHOWN = 12


@project_view
@filtered()
def choose_images(request: HttpRequest, project: Project, filters: Filters) -> HttpResponse:
    images = Target.of_images(project, select(project, filters).images()).images.order_by("id")
    page = Paginator(images, PER_PAGE).get_page(request.GET.get("page"))
    context = {"project": project, "page": page, **filter_bar(project, filters, is_member=True)}
    return render(request, "curation/removing/choose.html", context)


@project_view
@filtered()
def remove_images(request: HttpRequest, project: Project, filters: Filters) -> HttpResponse:
    """Those that are named, or with `all` those that the filters select."""
    if "all" in request.GET:
        chosen = select(project, filters).images()
    else:
        ids = [pk for pk in request.GET.getlist("image") if pk.isdecimal() and len(pk) < 19]
        chosen = project.images.filter(pk__in=ids)
    target = Target.of_images(project, chosen)
    if not target.images.exists():
        messages.error(request, "No image is chosen, or it has been removed already.")
        return redirect("choose-to-remove", project.slug)
    return _ask(request, target, reverse("images", args=[project.slug]), chips=describe(filters))


@project_view
def remove_import(request: HttpRequest, project: Project, imported_id: int) -> HttpResponse:
    imported = get_object_or_404(imports_of(project), pk=imported_id)
    return _ask(request, Target.of_import(imported), reverse("housekeeping", args=[project.slug]))


@owner_view
def remove_project(request: HttpRequest, project: Project) -> HttpResponse:
    return _ask(request, Target.of_project(project), reverse("housekeeping", args=[project.slug]))


@project_view
def housekeeping(request: HttpRequest, project: Project) -> HttpResponse:
    return _render_housekeeping(request, project, name=project.name)


@owner_view
def rename(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        name = request.POST.get("name", "")
        try:
            lifecycle.rename(project, name)
        except Refusal as refusal:
            return _render_housekeeping(request, project, name=name, refusal=str(refusal))
        messages.success(request, f"The project is now called “{project}”.")
    return redirect("housekeeping", project.slug)


def what_is_left(request: ProjectRequest, project: Project) -> HttpResponse:
    """A removed project's dashboard."""
    if not request.access.can_curate:
        return redirect("releases", project.slug)
    context = {
        "project": project,
        "rows": campaign_rows(project),
        "releases": project.releases.exclude(made_at=None).defer("datasheet").order_by("-id"),
    }
    return render(request, "curation/removing/removed.html", context)


def _render_housekeeping(request: HttpRequest, project: Project, **form: str) -> HttpResponse:
    context = {
        "project": project,
        "page": Paginator(imports_of(project), PER_PAGE).get_page(request.GET.get("page")),
        "unrecorded_count": project.images.filter(imported_in=None).count(),
        **form,
    }
    return render(request, "curation/removing/housekeeping.html", context)


def _ask(request: HttpRequest, target: Target, back: str, **context: Any) -> HttpResponse:
    if seen := request.POST.get("effects"):
        try:
            effects, is_finished = starting.start_and_finish_if_small(
                target, seen=seen, curator=curator(request)
            )
        except Refusal as refusal:
            context["refusal"] = str(refusal)
        else:
            what = "Removed {}." if is_finished else "Removing {}. It goes on in the background."
            messages.success(request, what.format(effects.subject))
            return redirect("home" if target.is_whole_project else back)
    context |= {
        "project": target.project,
        "target": target,
        "effects": survey(target),
        "pictures": target.images.order_by("id")[:PICTURES_SHOWN],
        "back": back,
    }
    return render(request, "curation/removing/ask.html", context)
