from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from curation.common.guards import project_view
from curation.study.previews import preview_job
from datasets.models import Project


@project_view
def preview(request: HttpRequest, project: Project, preview_id: int) -> HttpResponse:
    """The part of a page that awaits a preview."""
    job = get_object_or_404(preview_job.jobs(project.pk), pk=preview_id)
    context = {"project": project, "preview": job.result or job}
    return render(request, "curation/study/_effects.html", context)
