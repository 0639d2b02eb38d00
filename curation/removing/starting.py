"""Records that something is to go. From then on its removal is work owed, whatever happens."""

from django.contrib.auth.models import User
from django.db import transaction

from common.errors import Refusal
from curation.removing import finishing, whole_project, work_in_progress
from curation.removing.effects import Effects, digest_of_images, survey
from curation.removing.targets import Target
from datasets import changes
from datasets.labels import history
from datasets.models import Import, RemovedImage
from datasets.projects import lifecycle
from jobs.kinds import cancel_job

ROWS_PER_INSERT = 2000


class Outdated(history.Conflict):
    def __init__(self) -> None:
        super().__init__("That has changed since you looked, so nothing was removed. Look again.")


def start(target: Target, *, seen: str | None, curator: User) -> Effects:
    """`seen` is that of the effects that they agreed to; None agrees to any.

    A small removal's rows go at once. Call `finishing.finish` for the rest, or leave it to the job.
    """
    effects, project = survey(target), target.project
    if seen not in (None, effects.images_digest, effects.whole_digest):
        raise Outdated
    with transaction.atomic():
        changes.lock_project(project)
        if project.removed_at or (seen and digest_of_images(target) != effects.images_digest):
            raise Outdated
        if not (target.is_whole_project or target.images.exists() or target.labels.exists()):
            raise Refusal("There is nothing to remove.")
        for job in work_in_progress.stopped_by(target):
            cancel_job(job)
        if target.is_whole_project:
            lifecycle.mark_removed(project)
        for version in work_in_progress.learning_from(project, target.images):
            work_in_progress.forget_lessons(version)
        if target.imported:
            Import.objects.filter(pk=target.imported.pk).update(is_removed=True)
        _mark(target)
        finishing.remove_job.start(project.pk, "Removing")
        finishing.remove_batch(project)
        if target.is_whole_project:
            # Last, since a campaign's lock comes after those of workers and questions.
            whole_project.close_campaigns(project, owner=curator)
    return effects


def start_and_finish_if_small(target: Target, *, seen: str, curator: User) -> tuple[Effects, bool]:
    """For a request, which must not wait long. Also returns whether it is finished."""
    effects = start(target, seen=seen, curator=curator)
    if is_small := finishing.is_nearly_done(target.project):
        finishing.finish_here(target.project)
    return effects, is_small


def _mark(target: Target) -> None:
    fields = ("sha256", "source_name", "source_stamp")
    marks = [
        RemovedImage(project=target.project, image_id=row.pop("id"), **row)
        for row in target.images.values("id", *fields)
    ]
    RemovedImage.objects.bulk_create(marks, ROWS_PER_INSERT)
