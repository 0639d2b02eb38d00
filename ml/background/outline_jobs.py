"""Keeps one outlining job going for each project that is owed outlines."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from common.progress import Progress
from datasets.models import Project, Region
from jobs.kinds import job_kind
from jobs.models import Job
from jobs.sweeping import MAX_ATTEMPTS
from ml.inference import outlines

# Missing weights will not be there five seconds later.
PAUSE_AFTER_FAILURE = timedelta(minutes=10)
# Then the sweeper starts another, behind other projects' jobs.
TURN_SECONDS = 60


@job_kind("outline", queue="infer", exclusive=True)
def outline_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    return asdict(outlines.outline_regions(project, progress=progress, most_seconds=TURN_SECONDS))


def blocking_failure(project: Project) -> Job | None:
    """The failed job that stands between this project and its outlines, if there is one."""
    last = outline_job.jobs(project.pk).first()
    if last and last.state == Job.State.FAILED and outlines.regions_owed(project).exists():
        return last
    return None


def keep_outlining(project: Project) -> None:
    if outlines.regions_owed(project).exists() and not _is_paused(project):
        _start(project)


def try_again(project: Project) -> None:
    outlines.forgive_failures(project)
    _start(project)


def projects_owed() -> QuerySet[Project]:
    owed = Region.objects.filter(project=OuterRef("pk"), outline_owed=True).standing()
    return Project.objects.filter(Exists(owed))


def _is_paused(project: Project) -> bool:
    """Not after kills or outages, whose three attempts have already taken minutes."""
    failure = blocking_failure(project)
    return bool(
        failure
        and failure.finished_at
        and failure.arguments["method"] == project.rules.outlines.method
        and not project.model_versions.filter(ready_at__gt=failure.finished_at).exists()
        and failure.attempts < MAX_ATTEMPTS
        and timezone.now() < failure.finished_at + PAUSE_AFTER_FAILURE
    )


def _start(project: Project) -> None:
    # There is one for every few clicks, and a finished one tells nobody anything.
    outline_job.jobs(project.pk).filter(state=Job.State.DONE).delete()
    outline_job.start(project.pk, "Outlining regions", method=project.rules.outlines.method)
