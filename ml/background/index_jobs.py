"""Keeps one indexing job going for each project whose learned rules are owed vectors."""

from dataclasses import asdict
from typing import Any

from common.progress import Progress
from datasets.models import Project
from datasets.models.labels import PEOPLES_VECTOR_OWED
from jobs.kinds import job_kind
from jobs.models import Job
from ml.background import turns
from ml.inference import indexing

# Then training, and other projects, have their turn.
TURN_SECONDS = 30


# Not in `infer`, where someone may be waiting for an outline.
@job_kind("index", queue="train", exclusive=True)
def index_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    return asdict(indexing.embed_owed(project, _wanted(project), progress, TURN_SECONDS))


def keep_indexing() -> None:
    for project in Project.objects.filter(removed_at=None):
        if _is_owed(project):
            failure = turns.last_if_failed(index_job, project)
            if not (failure and turns.is_too_soon_after(failure)):
                turns.start(index_job, project, "Indexing pictures")


def index_failure(project: Project) -> Job | None:
    """The failed job that stands between this project and its vectors. Its `error` says why."""
    failure = turns.last_if_failed(index_job, project)
    return failure if failure and _is_owed(project) else None


def _wanted(project: Project) -> list[indexing.Owed]:
    rules = project.rules
    queues: list[indexing.Owed] = []
    if rules.presence.rule == "learned":
        queues.append(indexing.images_owed(project))
    if rules.fine.rule == "learned":
        queues.append(indexing.regions_owed(project).filter(PEOPLES_VECTOR_OWED))
    return queues


def _is_owed(project: Project) -> bool:
    return any(owed.exists() for owed in _wanted(project))
