"""The queue of flags, and a curator's decisions."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from curation.drawing import DRAWING_NEEDS, DrawnRegion
from curation.views.access import curator, go_back, project_view
from datasets import review
from datasets.models import Project

FLAGS_PER_PAGE = 24


@project_view
def flags(request: HttpRequest, project: Project) -> HttpResponse:
    related = ["image", "material", *(f"region__{name}" for name in DRAWING_NEEDS)]
    queue = review.open_flags(project).select_related(*related).order_by("id")
    page = Paginator(queue, FLAGS_PER_PAGE).get_page(request.GET.get("page"))
    cards = [(flag, flag.region and DrawnRegion(flag.region)) for flag in page]
    return render(
        request, "curation/flags.html", {"project": project, "page": page, "cards": cards}
    )


@require_POST
@project_view
def review_region(
    request: HttpRequest, project: Project, region_id: int, keep: bool
) -> HttpResponseBase:
    region = get_object_or_404(project.regions, pk=region_id)
    review.review_region(region, keep=keep, curator=curator(request))
    return go_back(request, project)


@require_POST
@project_view
def decide_presence(
    request: HttpRequest, project: Project, image_id: int, material_id: int, present: bool
) -> HttpResponseBase:
    image = get_object_or_404(project.images, pk=image_id)
    material = get_object_or_404(project.materials, pk=material_id)
    review.decide_presence(image, material, present=present, curator=curator(request))
    return go_back(request, project)
