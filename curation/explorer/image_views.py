"""One image's page, and its pixels."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from curation.common.guards import ProjectRequest, public_view
from curation.common.polling import render_live
from curation.explorer.image_page import curators_context, readers_context
from curation.explorer.map_overlay import map_of, overlay_png
from curation.filters.addresses import readers_subset
from datasets.images.crops import crop_jpeg
from datasets.images.files import CACHED, derivative_response
from datasets.models import Project


@public_view
def image(request: ProjectRequest, project: Project, image_id: int) -> HttpResponse:
    found = get_object_or_404(project.images, pk=image_id)
    if not request.access.can_curate:
        subset = readers_subset(request, project, {"unreviewed": "unreviewed" in request.GET})
        context = readers_context(found, subset)
        return render(request, "curation/explorer/image.html", {"project": project, **context})
    context = {"project": project, **curators_context(found)}
    return render_live(
        request,
        "curation/explorer/image_editor.html",
        "curation/explorer/_image_labels.html",
        context,
    )


@public_view
def map_overlay(request: ProjectRequest, project: Project, image_id: int) -> HttpResponse:
    found = map_of(image_id, readers_subset(request, project, {}))
    if found is None:
        raise Http404
    only, materials = request.GET.get("only"), project.materials.live()
    shown = [material for material in materials if only in (None, str(material.pk))]
    return HttpResponse(overlay_png(found, shown), content_type="image/png")


@public_view
def pixels(request: HttpRequest, project: Project, image_id: str, name: str) -> HttpResponse:
    return derivative_response(get_object_or_404(project.images, pk=image_id).sha256, name)


@public_view
def crop(request: HttpRequest, project: Project, image_id: int) -> HttpResponse:
    found = get_object_or_404(project.images, pk=image_id)
    try:
        x0, y0, x1, y1 = map(float, request.GET.get("box", "").split(","))
    except ValueError:
        raise Http404 from None
    if not (0 <= x0 <= x1 <= found.width and 0 <= y0 <= y1 <= found.height):
        raise Http404
    try:
        return HttpResponse(crop_jpeg(found, (x0, y0, x1, y1)), "image/jpeg", headers=CACHED)
    except FileNotFoundError:
        raise Http404 from None
