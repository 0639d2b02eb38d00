"""Keeps a job going for each project that is owed vectors: for its learned rules, then search."""

from dataclasses import asdict
from typing import Any

from django.conf import settings

from common.progress import Progress
from datasets.images.embeddings import SEARCH_MODEL
from datasets.models import Project
from datasets.models.labels import PEOPLES_VECTOR_OWED
from jobs.kinds import JobKind, job_kind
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


@job_kind("search-index", queue="train", exclusive=True)
def search_index_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    queues = _wanted_for_search(project)
    return asdict(indexing.embed_owed(project, queues, progress, TURN_SECONDS, model=SEARCH_MODEL))


def keep_indexing() -> None:
    for project in Project.objects.filter(removed_at=None):
        if _is_owed(project) and not _is_paused(index_job, project):
            turns.start(index_job, project, "Indexing pictures")
        elif any(owed.exists() for owed in _wanted_for_search(project)) and not _is_paused(
            search_index_job, project
        ):
            turns.start(search_index_job, project, "Indexing pictures for search")


def why_search_waits(project: Project) -> str:
    """Why the search index is not growing, or empty."""
    if not settings.IMPASTO_SEARCH_INDEX:
        return "This site does not index pictures by itself."
    failure = turns.last_if_failed(search_index_job, project)
    return failure.error if failure else ""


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


def _wanted_for_search(project: Project) -> list[indexing.Owed]:
    if not settings.IMPASTO_SEARCH_INDEX:
        return []
    return [owed(project, SEARCH_MODEL) for owed in (indexing.images_owed, indexing.regions_owed)]


def _is_paused(kind: JobKind, project: Project) -> bool:
    failure = turns.last_if_failed(kind, project)
    return bool(failure and turns.is_too_soon_after(failure))
