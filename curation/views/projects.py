"""The list of projects, and adding images from the browser."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from curation.access import may_create_projects, visible_projects
from curation.ingesting import import_job
from curation.views.access import curator, project_view
from datasets import projects
from datasets.importers.uploads import receive_upload
from datasets.models import Project
from datasets.pixels import MAX_FILE_BYTES
from datasets.study.files import DEFAULT_PRESET, read_study
from jobs.errors import Refusal


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=90)


class UploadForm(forms.Form):
    name = forms.CharField(max_length=1000, strip=False)
    # An empty file is taken, so that the import's report names it with the others.
    file = forms.FileField(allow_empty_file=True)


def home(request: HttpRequest) -> HttpResponse:
    visible = visible_projects(request.user).annotate(image_count=Count("images")).order_by("-id")
    shown = [(project, project.images.order_by("id")[:3]) for project in visible]
    if not shown and not request.user.is_authenticated:
        return redirect("signed-out")
    context = {
        "projects": shown,
        "may_create": request.user.is_authenticated and may_create_projects(curator(request)),
        "max_file_bytes": MAX_FILE_BYTES,
    }
    return render(request, "curation/home.html", context)


@login_required(redirect_field_name=None)
@require_POST
def create(request: HttpRequest) -> HttpResponse:
    if not may_create_projects(curator(request)):
        return JsonResponse({"detail": "Only curators can start a project."}, status=403)
    form = NewProjectForm(request.POST)
    if not form.is_valid():
        return _refused(form)
    try:
        project = projects.create_project(
            name=projects.free_name(form.cleaned_data["name"]),
            study=read_study(DEFAULT_PRESET),
            owner=curator(request),
        )
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=400)
    return JsonResponse({"url": project.get_absolute_url()})


@project_view
def add_images(request: HttpRequest, project: Project) -> HttpResponse:
    context = {"project": project, "max_file_bytes": MAX_FILE_BYTES}
    return render(request, "curation/add_images.html", context)


@require_POST
@project_view
def upload(request: HttpRequest, project: Project) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        return _refused(form)
    received = receive_upload(project, form.cleaned_data["name"], form.cleaned_data["file"])
    return JsonResponse({"id": received.pk})


@require_POST
@project_view
def start_import(request: HttpRequest, project: Project) -> HttpResponse:
    upload_ids = [int(pk) for pk in request.POST.get("uploads", "").split(",") if pk.isdecimal()]
    job = import_job.start(project.pk, "Importing images", upload_ids=upload_ids)
    return JsonResponse({"job": job.pk})


def _refused(form: forms.Form) -> JsonResponse:
    field, problems = next(iter(form.errors.items()))
    return JsonResponse({"detail": f"{field.capitalize()}: {problems[0]}"}, status=400)
