"""The jobs, exports and unfinished models that may hold what is being removed."""

import shutil
import uuid
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.ledger.reconciling import reconcile_job
from curation.exports.orders import export_job
from curation.removing.targets import Target
from datasets.images import leftovers
from datasets.models import Image, Project, Split
from jobs.models import Job
from ml.background.model_jobs import train_job
from ml.models import ModelVersion

# By name, since those two wait for a removal to finish.
IMPORT, REMOVE = "import", "remove"


def jobs_of(project: Project) -> QuerySet[Job]:
    """All but those about money and removing."""
    jobs = Job.objects.filter(project_id=project.pk)
    return jobs.exclude(kind__in=[reconcile_job.name, REMOVE])


def stopped_by(target: Target) -> QuerySet[Job]:
    active = jobs_of(target.project).filter(state__in=Job.ACTIVE)
    if target.is_whole_project:
        return active
    return active.filter(pk=(target.imported and target.imported.job_id) or 0)


def finished_exports(project: Project) -> QuerySet[Job]:
    return export_job.jobs(project.pk).filter(state=Job.State.DONE)


def running_readers(project: Project) -> QuerySet[Job]:
    """An import looks after itself, and a training run reads only its own lessons."""
    running = jobs_of(project).filter(state=Job.State.RUNNING, cancel_requested=False)
    return running.exclude(kind__in=[IMPORT, train_job.name])


def learning_from(project: Project, images: QuerySet[Image]) -> QuerySet[ModelVersion]:
    """Unfinished runs whose lessons may hold these images."""
    lessons = images.filter(split=Split.TRAIN, created_at__lt=OuterRef("created_at"))
    return project.model_versions.filter(Exists(lessons), ready_at=None).exclude(settings={})


def discard_exports(project: Project) -> None:
    exports = finished_exports(project)
    leftovers.leave(names=[job.result["file"] for job in exports if "file" in job.result])
    exports.delete()


def start_again(jobs: QuerySet[Job]) -> None:
    """The attempt under way stops at its next heartbeat, and what it reports is ignored."""
    jobs.update(state=Job.State.QUEUED, attempt_token=None, attempts=0, heartbeat_at=timezone.now())


def forget_lessons(version: ModelVersion) -> None:
    """It begins afresh, under another key, so that the run that is stopping cannot disturb it."""
    discard_files(version)
    afresh = {"key": uuid.uuid4(), "settings": {}, "data": {}, "losses": [], "seconds": 0}
    ModelVersion.objects.filter(pk=version.pk).update(**afresh)
    running = Job.objects.filter(state=Job.State.RUNNING, cancel_requested=False)
    start_again(running.filter(pk=version.job_id or 0))


def discard_files(version: ModelVersion) -> None:
    leftovers.leave(names=[f"models/{version.key}/"])
    transaction.on_commit(partial(shutil.rmtree, version.work_folder, ignore_errors=True))
