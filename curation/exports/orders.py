"""Exports a selection to a folder now, or to an archive in the background."""

import zipfile
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.experiments import study_ratings
from annotation.learning.error_rates import error_table
from annotation.pipeline import catch_up
from annotation.questions.answer_table import answer_table
from common.errors import Refusal
from common.progress import Progress, no_progress
from common.scratch import scratch_folder
from curation.common.access import Access
from curation.common.embargo import Embargo, embargo_for
from curation.exports.description import describe_export
from curation.filters.explorer import Filters
from curation.filters.selecting import select
from datasets.changes import lock_project
from datasets.exporters import FORMATS
from datasets.exporters.base import Counts, Dataset, Destination, snapshot
from datasets.exporters.destinations import Archive
from datasets.exporters.shared_folder import staged_folder
from datasets.exporters.writing import write_checked, write_manifest
from datasets.images.files import store_file
from datasets.models import Project
from datasets.projects.studies import load_study
from jobs.kinds import job_kind
from jobs.models import Job

ARCHIVES = "exports/"
ARCHIVE_LIFETIME = timedelta(days=7)
# What strangers can make a published project's machine do, and keep.
PUBLIC_PICTURED_IMAGES = 1000
PUBLIC_ACTIVE_EXPORTS = 2
PUBLIC_KEPT_EXPORTS = 10


@dataclass(frozen=True)
class Order:
    format: str
    with_images: bool = True
    filters: Filters = field(default_factory=dict)
    # Of whoever asked. It decides what the export holds, and who may download it.
    access: int = Access.CURATOR

    @property
    def has_pictures(self) -> bool:
        chosen = FORMATS[self.format]
        return chosen.always_has_pictures or (self.with_images and chosen.can_hold_image_files)


def export_to_folder(
    project: Project, order: Order, folder: Path, progress: Progress = no_progress
) -> Counts:
    # Both kinds of YOLO label, and of LVIS, have the same file names.
    layout = order.format.removesuffix("-seg")
    with_contact = not FORMATS[order.format].is_for_publishing
    with staged_folder(folder, project=project, layout=layout) as destination:
        return _export(project, order, destination, progress, with_contact=with_contact)[0]


@transaction.atomic
def start_export(project: Project, order: Order) -> Job:
    subset = select(project, order.filters, embargo_for(project, Access(order.access)).sight)
    if order.access == Access.PUBLIC:
        if order.has_pictures and subset.images().count() > PUBLIC_PICTURED_IMAGES:
            raise Refusal(
                f"A download with pictures holds at most {PUBLIC_PICTURED_IMAGES:,} images. "
                "Narrow the selection, take the labels alone, or download a release."
            )
        _make_room_for_the_public(project)
    return export_job.start(project.pk, f"{FORMATS[order.format].title} export", **asdict(order))


def visible_exports(project: Project, access: Access, embargo: Embargo) -> QuerySet[Job]:
    """Newest first. One that was made before some gold may hold its answers."""
    jobs = _exports_up_to(project, access)
    is_safe = Q(result__sight=embargo.sight.key) | ~Q(state=Job.State.DONE)
    return jobs.filter(is_safe) if embargo.stages else jobs


def order_for(access: Access, format_name: str, *, with_images: bool, filters: Filters) -> Order:
    return Order(format_name, with_images, filters, int(min(access, Access.CURATOR)))


@job_kind("export", queue="bulk")
def export_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    _discard_stray_archives()
    with scratch_folder() as scratch:
        with zipfile.ZipFile(scratch / "export.zip", "w") as archive:
            counts, embargo = _export(project, Order(**job.arguments), Archive(archive), progress)
        name = f"{ARCHIVES}{job.attempt_token}.zip"
        store_file(scratch / "export.zip", name)
    size = default_storage.size(name)
    return {"counts": counts, "file": name, "bytes": size, "sight": embargo.sight.key}


def discard_old_archives() -> None:
    before = timezone.now() - ARCHIVE_LIFETIME
    _discard(Job.objects.filter(kind=export_job.name, finished_at__lt=before))


def _discard_stray_archives() -> None:
    """Those of attempts that were killed or cancelled while storing them."""
    try:
        # Listed first, so that a job which stores one meanwhile is among those read next.
        _, stored = default_storage.listdir(ARCHIVES)
    except FileNotFoundError:
        return
    jobs = Job.objects.filter(kind=export_job.name).values_list("attempt_token", "result")
    claimed = {result.get("file", f"{ARCHIVES}{token}.zip") for token, result in jobs}
    for name in {ARCHIVES + name for name in stored} - claimed:
        default_storage.delete(name)


def _exports_up_to(project: Project, access: Access) -> QuerySet[Job]:
    """A curator's can hold answers, so nobody below them gets it."""
    return export_job.jobs(project.pk).filter(arguments__access__lte=int(access))


def _make_room_for_the_public(project: Project) -> None:
    lock_project(project)
    public = _exports_up_to(project, Access.PUBLIC)
    if public.filter(finished_at=None).count() >= PUBLIC_ACTIVE_EXPORTS:
        raise Refusal("Other downloads are being prepared. Try again in a minute.")
    _discard(public.exclude(finished_at=None)[PUBLIC_KEPT_EXPORTS - 1 :])


def _discard(jobs: QuerySet[Job]) -> None:
    for job in jobs:
        if job.result:
            default_storage.delete(job.result["file"])
        job.delete()


def _export(
    project: Project,
    order: Order,
    destination: Destination,
    progress: Progress,
    *,
    with_contact: bool = False,
) -> tuple[Counts, Embargo]:
    # Answers that were acknowledged belong in the export, even if no worker has settled them.
    catch_up(project, with_fits=True, progress=progress)
    with snapshot():
        project.refresh_from_db()
        embargo = embargo_for(project, Access(order.access))
        subset = select(project, order.filters, embargo.sight)
        is_curator = order.access >= Access.CURATOR
        tables = [answer_table(subset)] if is_curator else []
        tables += study_ratings.export_tables(subset, for_curators=is_curator)
        study, rates = load_study(project), error_table(project)
        describe = partial(describe_export, subset, order.filters, embargo, is_curator=is_curator)
        dataset = Dataset(
            subset, study, order.with_images, tables, progress, with_contact, rates, describe
        )
        counts = write_checked(dataset, FORMATS[order.format], destination)
        facts = {"format": order.format, "filters": order.filters, "counts": counts}
        write_manifest(dataset, destination, **facts, withheld=embargo.notice or None)
        return counts, embargo
