"""The queues of flags and disputes, and a curator's decisions."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.questions import agreement
from annotation.workers import reports
from curation.common.drawing import DRAWING_NEEDS
from curation.common.guards import (
    curator,
    decider,
    project_button,
    project_view,
)
from curation.common.remembering import shortlisted
from curation.review import disputes, question_grid
from curation.review.decisions import deciding
from curation.review.flag_page import flag_card, report_card
from curation.review.label_history import presence_history, region_history
from datasets.labels import review
from datasets.labels.derived.flags import open_flags
from datasets.models import Project

CARDS_PER_PAGE = 24
Act = Callable[..., object]


@project_view
def flags(request: HttpRequest, project: Project) -> HttpResponse:
    related = ["image", "material", *(f"region__{name}" for name in DRAWING_NEEDS)]
    queue = open_flags(project).select_related(*related).order_by("id")
    page = Paginator(queue, CARDS_PER_PAGE).get_page(request.GET.get("page"))
    reported = reports.open_reports(project).select_related("image", "worker").order_by("id")
    about_images = reported.exclude(image=None)[:CARDS_PER_PAGE]
    context = {
        "project": project,
        "page": page,
        "cards": [flag_card(project, flag) for flag in page],
        "report_cards": [report_card(project, report) for report in about_images],
        "removal_requests": reported.filter(image=None),
    }
    return render(request, "curation/review/flags.html", context)


@project_view
def dispute_queue(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        question_grid.save_or_undo(request, project, disputes.settleable(project))
        return redirect(request.get_full_path())
    queue = shortlisted(project, agreement.disputed(project)).values_list("id", flat=True)
    page = Paginator(queue, question_grid.CARDS_PER_PAGE).get_page(request.GET.get("page"))
    cards = question_grid.cards_for(project, list(page), with_votes=True)
    context = {"project": project, "page": page, "cards": cards}
    return render(request, "curation/review/disputes.html", context)


@project_view
def question(request: HttpRequest, project: Project, question_id: int) -> HttpResponse:
    found = get_object_or_404(disputes.settleable(project), pk=question_id)
    context = {"project": project, **disputes.question_context(found)}
    return render(request, "curation/review/question.html", context)


@project_button
def settle(request: HttpRequest, project: Project, question_id: int) -> HttpResponseBase:
    found = get_object_or_404(disputes.settleable(project), pk=question_id)
    choice, as_gold = request.POST.get("choice", ""), "gold" in request.POST
    option = disputes.settle(found, choice, as_gold=as_gold, by=decider(request, project))
    messages.success(request, f"Settled {found.material} as “{option.name.lower()}”.")
    return redirect("question", project.slug, found.pk)


@project_button
def decide_on_region(request: HttpRequest, project: Project, region_id: int, decide: Act) -> None:
    region = get_object_or_404(project.regions, pk=region_id)
    with deciding(decider(request, project), [region.image_id]):
        decide(region, curator=curator(request))


@project_button
def decide_on_material(
    request: HttpRequest, project: Project, image_id: int, material_id: int, decide: Act
) -> None:
    image = get_object_or_404(project.images, pk=image_id)
    material = get_object_or_404(project.materials, pk=material_id)
    with deciding(decider(request, project), [image.pk]):
        decide(image, material, curator=curator(request))


@project_view
def history_of_region(request: HttpRequest, project: Project, region_id: int) -> HttpResponse:
    region = get_object_or_404(project.regions, pk=region_id)
    title = f"This region of {region.material}"
    context = {"project": project, "title": title, "entries": region_history(region)}
    return render(request, "curation/review/_history.html", context)


@project_view
def history_of_presence(
    request: HttpRequest, project: Project, image_id: int, material_id: int
) -> HttpResponse:
    image = get_object_or_404(project.images, pk=image_id)
    material = get_object_or_404(project.materials, pk=material_id)
    title = f"Whether {material} is present"
    context = {"project": project, "title": title, "entries": presence_history(image, material)}
    return render(request, "curation/review/_history.html", context)


@project_button
def resolve_report(request: HttpRequest, project: Project, report_id: int, hold: bool) -> None:
    reports.resolve(get_object_or_404(reports.open_reports(project), pk=report_id), hold_image=hold)


@project_button
def resume_image(request: HttpRequest, project: Project, image_id: int) -> None:
    review.hold_image(get_object_or_404(project.images, pk=image_id), on_hold=False)
