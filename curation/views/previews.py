from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from curation.previews import preview_job
from curation.views.access import project_view
from datasets.models import Project


@project_view
def preview(request: HttpRequest, project: Project, job_id: int) -> HttpResponse:
    """The part of a page that awaits a preview. A later one may have taken its place."""
    job = preview_job.jobs(project.pk).filter(pk=job_id).first()
    context = {"project": project, "preview": job and (job.result or job)}
    return render(request, "curation/parts/effects.html", context)
