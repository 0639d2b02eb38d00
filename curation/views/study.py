"""The settings page: edit, see the effect, confirm."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from curation import study_changes
from curation.study_form import StudyForm
from curation.views.access import project_view
from datasets.models import Project
from datasets.study.files import PRESETS, study_toml
from datasets.study.storing import load_study
from datasets.study.taxonomy import Study

NOT_CARRIED = ("csrfmiddlewaretoken", "confirm", "edit")


@project_view
def study_settings(request: HttpRequest, project: Project) -> HttpResponse:
    if (preset := request.POST.get("preset", "")) in PRESETS:
        return _confirm(request, project, study_changes.with_preset_rules(project, preset))
    form = StudyForm(load_study(project), request.POST or None)
    if form.is_valid() and "edit" not in request.POST:
        return _confirm(request, project, form.study)
    revision = request.POST.get("revision", project.revision)
    context = {"project": project, "form": form, "revision": revision}
    return render(request, "curation/settings.html", context)


@project_view
def study_file(request: HttpRequest, project: Project) -> HttpResponse:
    disposition = content_disposition_header(True, f"{project.slug}.toml")
    return HttpResponse(
        study_toml(load_study(project)),
        content_type="application/toml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


def _confirm(request: HttpRequest, project: Project, study: Study) -> HttpResponse:
    if "confirm" in request.POST:
        revision = request.POST.get("revision", "")
        seen = int(revision) if revision.isdecimal() else -1
        study_changes.change_study(project, study, seen_revision=seen)
        messages.success(request, "The study was changed.")
        return redirect("settings", project.slug)
    context = {
        "project": project,
        "proposal": study_changes.propose(project, study),
        "carried": [item for item in request.POST.lists() if item[0] not in NOT_CARRIED],
    }
    return render(request, "curation/settings_preview.html", context)
