"""Exports a project to a folder now, or to an archive in the background."""

import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.utils import timezone

from annotation.advancing import catch_up
from annotation.answer_table import answer_table
from datasets.exporters.base import Dataset, Destination, snapshot
from datasets.exporters.destinations import Archive, staged_folder
from datasets.exporters.writing import write_export
from datasets.files import store_file
from datasets.models import Project
from datasets.study.storing import load_study
from jobs.kinds import job_kind
from jobs.models import Job
from jobs.progress import Progress, no_progress

ARCHIVE_LIFETIME = timedelta(days=7)


def export_to_folder(
    project: Project,
    format_name: str,
    folder: Path,
    *,
    with_images: bool = True,
    progress: Progress = no_progress,
) -> dict[str, int]:
    with staged_folder(folder, owner=project.slug) as destination:
        return _export(project, format_name, destination, with_images, progress)


def start_export(project: Project, format_name: str, *, with_images: bool) -> Job:
    title = f"{format_name.upper()} export"
    return export_job.start(project.pk, title, format=format_name, images=with_images)


@job_kind("export", queue="bulk")
def export_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    format_name, with_images = job.arguments["format"], job.arguments["images"]
    with tempfile.NamedTemporaryFile() as file:
        with zipfile.ZipFile(file.name, "w") as archive:
            counts = _export(project, format_name, Archive(archive), with_images, progress)
        name = f"exports/{job.attempt_token}.zip"
        store_file(Path(file.name), name)
    return {"counts": counts, "file": name, "bytes": default_storage.size(name)}


def discard_old_archives() -> None:
    old = Job.objects.filter(
        kind=export_job.name, finished_at__lt=timezone.now() - ARCHIVE_LIFETIME
    )
    for job in old:
        if job.result:
            default_storage.delete(job.result["file"])
        job.delete()


def _export(
    project: Project,
    format_name: str,
    destination: Destination,
    with_images: bool,
    progress: Progress,
) -> dict[str, int]:
    # Answers that were acknowledged belong in the export, even if no worker has settled them.
    catch_up(project)
    with snapshot():
        project.refresh_from_db()
        dataset = Dataset(
            project, load_study(project), with_images, [answer_table(project)], progress
        )
        return write_export(dataset, format_name, destination)
