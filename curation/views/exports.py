"""The export page. The archives themselves are served by the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from curation import exporting
from curation.views.access import project_view
from curation.views.polling import render_live
from datasets.exporters import EXPORTERS
from datasets.models import Project

EXPORTS_SHOWN = 10


@project_view
def exports(request: HttpRequest, project: Project) -> HttpResponse:
    if (format_name := request.POST.get("format", "")) in EXPORTERS:
        exporting.start_export(project, format_name, with_images="images" in request.POST)
        return redirect("exports", project.slug)
    context = {"project": project, "jobs": exporting.export_job.jobs(project.pk)[:EXPORTS_SHOWN]}
    return render_live(request, "curation/exports.html", "curation/parts/exports.html", context)
