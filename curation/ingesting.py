"""Imports a folder or an upload into a project, and opens the questions about it."""

from contextlib import nullcontext
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from annotation.advancing import catch_up
from datasets import projects
from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.coco import match_categories
from datasets.importers.coco_file import CocoFile, read_coco
from datasets.importers.folder import FolderImporter
from datasets.importers.importing import Survey, import_files
from datasets.importers.metadata import read_metadata
from datasets.importers.uploads import UploadImporter
from datasets.models import Project, Upload
from datasets.study.files import DEFAULT_PRESET, read_study, study_document
from datasets.study.storing import load_study
from datasets.study.taxonomy import Study
from jobs.errors import Refusal
from jobs.kinds import job_kind
from jobs.models import Job
from jobs.progress import Progress, no_progress

UPLOAD_LIFETIME = timedelta(days=7)
MAX_REFUSALS_SHOWN = 50


def ingest_folder(
    name: str,
    folder: Path,
    *,
    metadata_path: Path | None = None,
    coco_path: Path | None = None,
    study_source: str | None = None,
    progress: Progress = no_progress,
) -> tuple[Project, ImportReport]:
    """Everything that could be refused whole is read first, so a mistake stores nothing."""
    survey = Survey.of(FolderImporter(folder))
    survey.require_images(str(folder))
    metadata = None
    if metadata_path:
        metadata = read_metadata(SourceFile(metadata_path.name, lambda: nullcontext(metadata_path)))
    coco = read_coco(coco_path) if coco_path else None

    project = projects.find_project(name)
    study = _study_of(project, study_source) if project else _new_study(study_source, coco)
    if coco:
        match_categories(coco, [material.name for material in study.materials])
    project = project or projects.create_project(
        name=name, study=study, owner=projects.operator(), folder=folder
    )
    report = import_files(project, survey, metadata=metadata, coco=coco, progress=progress)
    catch_up(project)
    return project, report


@job_kind("import", queue="bulk")
def import_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = Project.objects.get(pk=job.project_id)
    wanted = set(job.arguments["upload_ids"])
    importer = UploadImporter(upload for upload in project.uploads.all() if upload.pk in wanted)
    survey = Survey.of(importer)
    if not survey.tables:
        survey.require_images("What you dropped")
    report = import_files(project, survey, progress=progress)
    importer.discard()
    return asdict(report)


def discard_abandoned_uploads() -> None:
    UploadImporter(Upload.objects.filter(created_at__lt=timezone.now() - UPLOAD_LIFETIME)).discard()


def describe_report(project: Project, report: ImportReport) -> str:
    counts = [f"{report.added:,} images added", f"{report.unchanged:,} already there"]
    if report.described:
        counts.append(f"{report.described:,} with metadata")
    if report.regions_added:
        counts.append(f"{report.regions_added:,} regions added")
    if report.refused:
        counts.append(f"{len(report.refused):,} refused")
    lines = [f"{project.name}: {', '.join(counts)}."]
    lines += [f"  Refused {r['name']}: {r['reason']}" for r in report.refused[:MAX_REFUSALS_SHOWN]]
    if len(report.refused) > MAX_REFUSALS_SHOWN:
        lines.append("  More were refused; `impasto ingest --json` lists them all.")
    return "\n".join(lines + [f"  {note}" for note in report.notes])


def _new_study(source: str | None, coco: CocoFile | None) -> Study:
    study = read_study(source or DEFAULT_PRESET)
    return replace(study, materials=coco.taxonomy()) if coco and not source else study


def _study_of(project: Project, source: str | None) -> Study:
    study = load_study(project)
    if source and study_document(read_study(source)) != study_document(study):
        raise Refusal(
            f"“{project.name}” already has a different study. Leave --study out, and change the "
            "study on the project's Settings page, which shows first what that reopens."
        )
    return study
