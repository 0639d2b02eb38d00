"""The grid of images, one image's page, and their pixels."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Subquery
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from curation.image_page import image_context, with_materials
from curation.map_overlay import overlay_png
from curation.views.access import project_view
from curation.views.polling import render_live
from datasets.files import derivative_response
from datasets.models import Presence, Project
from ml.models import MaterialMap, MaterialShare

IMAGES_PER_PAGE = 60
COVERINGS = (1, 5, 10, 25, 50, 75)


@project_view
def images(request: HttpRequest, project: Project) -> HttpResponse:
    materials = list(project.materials.filter(retired=False))
    chosen = next((m for m in materials if m.name == request.GET.get("material")), None)
    shown = project.images.order_by("id")
    covering = request.GET.get("covering", "")
    least_percent = int(covering) if covering in map(str, COVERINGS) else None
    if chosen and least_percent:
        shares = MaterialShare.objects.filter(material=chosen, map=OuterRef("pk"))
        shown = shown.annotate(share=Subquery(shares.values("share")))
        shown = shown.filter(share__gte=least_percent / 100).order_by("-share", "id")
    elif chosen:
        present = chosen.presences.filter(image=OuterRef("pk"), state=Presence.State.PRESENT)
        shown = shown.filter(Exists(present))
    page = Paginator(shown, IMAGES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "materials": materials,
        "chosen": chosen,
        "least_percent": least_percent,
        "coverings": COVERINGS
        if project.model_versions.filter(maps__isnull=False).exists()
        else (),
        "page": page,
        "cards": with_materials(list(page)),
    }
    return render(request, "curation/images.html", context)


@project_view
def image(request: HttpRequest, project: Project, image_id: int) -> HttpResponse:
    context = {"project": project, **image_context(get_object_or_404(project.images, pk=image_id))}
    return render_live(request, "curation/image.html", "curation/parts/image_labels.html", context)


@project_view
def map_overlay(request: HttpRequest, project: Project, image_id: int) -> HttpResponse:
    found = get_object_or_404(MaterialMap, image__project=project, image=image_id)
    only, materials = request.GET.get("only"), project.materials.filter(retired=False)
    shown = [material for material in materials if only in (None, str(material.pk))]
    return HttpResponse(overlay_png(found, shown), content_type="image/png")


@project_view
def pixels(request: HttpRequest, project: Project, image_id: str, name: str) -> FileResponse:
    return derivative_response(get_object_or_404(project.images, pk=image_id).sha256, name)
