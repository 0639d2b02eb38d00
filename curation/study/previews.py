"""Previews for the pages. A large change gets an estimate at once, and its count from a job."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter

from annotation.models import Worker
from annotation.previews import (
    Change,
    Preview,
    change_of_study,
    estimate,
    images_per_try,
    preview,
    voiding_of,
)
from common.progress import Progress
from datasets.models import Project
from datasets.study.taxonomy import Study
from jobs.kinds import cancel_job, job_kind
from jobs.models import Job

MOST_TRIES_AT_ONCE, TRIES_FOR_AN_ESTIMATE = 10, 6
# On a busy site, each try waits its turn.
ESTIMATING_SECONDS = 1
KEPT_FOR = timedelta(hours=1)

_study_as_json = TypeAdapter(Study)


def of_study(project: Project, study: Study) -> Preview | Job:
    return _now_or_later(
        change_of_study(project, study), study=_study_as_json.dump_json(study).decode()
    )


def of_undoing(worker: Worker) -> Preview | Job:
    return _now_or_later(voiding_of(worker), worker_id=worker.pk)


def stop(project: Project) -> None:
    """Each takes the project's lock again and again, so none runs longer than it is wanted."""
    for job in preview_job.jobs(project.pk).filter(state__in=Job.ACTIVE):
        cancel_job(job)


@job_kind("preview", queue="bulk")
def preview_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    if worker_id := job.arguments.get("worker_id"):
        change = voiding_of(project.workers.get(pk=worker_id))
    else:
        change = change_of_study(project, _study_as_json.validate_json(job.arguments["study"]))
    return asdict(preview(change, progress))


def _now_or_later(change: Change, **arguments: Any) -> Preview | Job:
    project, per_try = change.project, images_per_try(change.project)
    if not change.images[MOST_TRIES_AT_ONCE * per_try :].exists():
        return preview(change)
    earlier = preview_job.jobs(project.pk)
    for job in earlier.filter(state__in=Job.ACTIVE, cancel_requested=False):
        if arguments.items() <= job.arguments.items():
            return job
    earlier.filter(finished_at__lt=timezone.now() - KEPT_FOR).delete()
    stop(project)
    found, images = estimate(change, most_tries=TRIES_FOR_AN_ESTIMATE, seconds=ESTIMATING_SECONDS)
    guess = asdict(found) | {"from_images": images}
    return preview_job.start(project.pk, "Trying the change out", **arguments, estimate=guess)
