"""Carries out the removals that are owed. It can be cut off anywhere, and run twice at once."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from common.progress import PhasedProgress, Progress
from curation.removing import imported_labels, whole_project, work_in_progress
from curation.removing.rows import Rows
from datasets import changes
from datasets.images import leftovers
from datasets.models import Image, ImportedLabels, Project
from jobs.kinds import job_kind, wake_runner
from jobs.models import Job

IMAGES_PER_BATCH = 100


@job_kind(work_in_progress.REMOVE, queue="bulk", exclusive=True)
def remove_job(job: Job, progress: Progress) -> dict[str, Any]:
    finish(Project.objects.get(pk=job.project_id), lambda phase, *counts: progress(*counts))
    return {}


def finish(project: Project, progress: PhasedProgress = lambda *nothing: None) -> None:
    total = _count_owed(project)
    while left := _count_owed(project):
        progress("Removing", total - left, total)
        remove_batch(project)
    if total:
        progress("Removing", total, total)
    leftovers.clear(partial(progress, "Deleting files"))


def finish_here(project: Project, progress: PhasedProgress = lambda *nothing: None) -> None:
    """In place of its job."""
    finish(project, progress)
    with transaction.atomic():
        changes.lock_project(project)
        if not is_unfinished(project):
            remove_job.jobs(project.pk).filter(state=Job.State.QUEUED).delete()


def is_unfinished(project: Project) -> bool:
    return bool(_count_owed(project)) or leftovers.owed().exists()


def is_nearly_done(project: Project) -> bool:
    return not _count_owed(project) and leftovers.owed().count() <= leftovers.PER_TRANSACTION


@transaction.atomic
def remove_batch(project: Project) -> None:
    changes.lock_project(project)
    if image_ids := _first_ids(_images_owed(project)):
        Rows.of_images(Image.objects.filter(pk__in=image_ids)).delete()
    elif label_ids := _first_ids(_labels_owed(project).reverse()):
        imported_labels.take_back(project, ImportedLabels.objects.filter(pk__in=label_ids))
    work_in_progress.discard_exports(project)
    work_in_progress.start_again(work_in_progress.running_readers(project))
    # Remembered figures and open previews of the study go by this.
    Project.objects.filter(pk=project.pk).update(study_revision=F("study_revision") + 1)
    if _count_owed(project):
        return
    if project.removed_at:
        whole_project.empty(project)
    for job in work_in_progress.jobs_of(project).filter(state=Job.State.QUEUED):
        wake_runner(job)
    # Workers who were suspended for removed gold may owe a recount.
    changes.questions_owed.send(Project, project=project)


def sweep() -> None:
    """For a removal whose job has failed, and the files of an import that was stopped."""
    for project in Project.objects.all():
        if _count_owed(project):
            remove_job.start(project.pk, "Removing")
        elif project.removed_at:
            whole_project.forget_workers(project)
    if not Job.objects.filter(kind=remove_job.name, state__in=Job.ACTIVE).exists():
        leftovers.clear()


def _images_owed(project: Project) -> QuerySet[Image]:
    return project.images.filter(removal__isnull=False).order_by("id")


def _labels_owed(project: Project) -> QuerySet[ImportedLabels]:
    removed = project.imports.filter(is_removed=True)
    return ImportedLabels.objects.filter(imported_in__in=removed).order_by("id")


def _count_owed(project: Project) -> int:
    return _images_owed(project).count() + _labels_owed(project).count()


def _first_ids(rows: QuerySet[Any]) -> list[int]:
    return list(rows.values_list("id", flat=True)[:IMAGES_PER_BATCH])
