"""The list of releases, and each one's datasheet. Their files are served by the API."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from common.errors import Refusal
from curation.common.guards import (
    ProjectRequest,
    owner_button,
    project_view,
    public_view,
)
from curation.common.polling import render_live
from curation.releases import making
from datasets.models import Project


@public_view
def release_list(request: ProjectRequest, project: Project) -> HttpResponse:
    return _render_releases(request, project, making.Choices(name=""))


@project_view
def start(request: ProjectRequest, project: Project) -> HttpResponse:
    """A refusal shows the page again, with what was typed."""
    if request.method != "POST":
        return redirect("releases", project.slug)
    name, notes = (request.POST.get(field, "").strip() for field in ("name", "notes"))
    choices = making.Choices(name, notes, "images" in request.POST, "unreviewed" in request.POST)
    try:
        return redirect(making.start_release(project, choices))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return _render_releases(request, project, choices)


@public_view
def release(request: ProjectRequest, project: Project, name: str) -> HttpResponse:
    visible = making.visible_releases(project, request.access, request.embargo)
    if project.releases.filter(name=name, is_published=True).exclude(pk__in=visible).exists():
        # A paper may cite this address, and the list says why it is withheld.
        return redirect("releases", project.slug)
    found = get_object_or_404(visible, name=name)
    context = {
        "project": project,
        "release": found,
        "access": request.access,
        "files": making.downloads(found, request.access),
        "is_final": found.made_at is not None,
    }
    return render_live(
        request, "curation/releases/release.html", "curation/releases/_release.html", context
    )


@owner_button
def publish(request: HttpRequest, project: Project, name: str) -> HttpResponse:
    found = get_object_or_404(project.releases, name=name)
    making.set_published(
        found, is_published="publish" in request.POST, with_contact="with_contact" in request.POST
    )
    return redirect(found)


def _render_releases(
    request: ProjectRequest, project: Project, typed: making.Choices
) -> HttpResponse:
    releases = making.visible_releases(project, request.access, request.embargo).defer("datasheet")
    context = {"project": project, "releases": releases, "typed": typed}
    return render(request, "curation/releases/list.html", context)
