"""Previews for the pages: at once in a small project, and otherwise by a job that a page awaits."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter

from annotation.models import Worker
from annotation.previews import Preview, images_per_try, preview_study, preview_voiding
from common.progress import Progress
from datasets.models import Project
from datasets.study.taxonomy import Study
from jobs.kinds import cancel_job, job_kind
from jobs.models import Job

MOST_TRIES_AT_ONCE = 5
KEPT_FOR = timedelta(hours=1)

_study_as_json = TypeAdapter(Study)


def of_study(project: Project, study: Study) -> Preview | Job:
    if _is_quick(project):
        return preview_study(project, study)
    return _start(project, study=_study_as_json.dump_json(study).decode())


def of_undoing(worker: Worker) -> Preview | Job:
    if _is_quick(worker.project):
        return preview_voiding(worker)
    return _start(worker.project, worker_id=worker.pk)


def stop(project: Project) -> None:
    """Each holds the project's lock much of the time, so none runs longer than it is wanted."""
    for job in preview_job.jobs(project.pk).filter(state__in=Job.ACTIVE):
        cancel_job(job)


@job_kind("preview", queue="bulk")
def preview_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    if worker_id := job.arguments.get("worker_id"):
        return asdict(preview_voiding(project.workers.get(pk=worker_id), progress))
    study = _study_as_json.validate_json(job.arguments["study"])
    return asdict(preview_study(project, study, progress))


def _is_quick(project: Project) -> bool:
    most = MOST_TRIES_AT_ONCE * images_per_try(project)
    return not project.images.all()[most:].exists()


def _start(project: Project, **arguments: Any) -> Job:
    earlier = preview_job.jobs(project.pk)
    for job in earlier.filter(state__in=Job.ACTIVE, cancel_requested=False):
        if job.arguments == arguments:
            return job
    earlier.filter(finished_at__lt=timezone.now() - KEPT_FOR).delete()
    stop(project)
    return preview_job.start(project.pk, "Trying the change out", **arguments)
