"""Makes a release: all its files come from one moment of the database, and are written once."""

import json
import re
import shutil
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.experiments import study_ratings
from annotation.learning.error_rates import error_table
from annotation.pipeline import catch_up
from annotation.questions.answer_table import answer_table
from common.errors import Refusal
from common.progress import Progress
from common.scratch import scratch_folder
from curation.common.access import Access
from curation.common.embargo import Embargo
from curation.models import Release
from curation.releases import differences
from curation.releases.croissant import croissant_document, write_records
from curation.releases.datasheet import write_datasheet
from curation.releases.sections import as_markdown
from datasets.changes import lock_project
from datasets.exporters import FORMATS
from datasets.exporters.base import Dataset, Destination, snapshot, write_text
from datasets.exporters.destinations import Archive, Checksummed, Folder
from datasets.exporters.tables import write_table
from datasets.exporters.writing import write_checked, write_manifest
from datasets.images import leftovers
from datasets.images.files import file_sha256, store_file
from datasets.models import Project
from datasets.projects import lifecycle
from datasets.projects.studies import load_study
from datasets.storage import store
from datasets.subsets import Subset
from jobs import running, sweeping
from jobs.kinds import job_kind
from jobs.models import Job

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}")
MAX_NOTES_LENGTH = 5000

ARCHIVE, DATASHEET, CROISSANT = "dataset.zip", "DATASHEET.md", "croissant.json"
CHANGES, ANSWERS = "changes.csv", "answers.csv"
# The answers are outside the archive, which may be published: they give away the gold.
DOWNLOADS = dict.fromkeys((ARCHIVE, DATASHEET, CROISSANT, CHANGES), Access.PUBLIC)
DOWNLOADS[ANSWERS] = Access.CURATOR


@dataclass(frozen=True)
class Choices:
    name: str
    notes: str = ""
    with_images: bool = True
    with_unreviewed: bool = False


def visible_releases(project: Project, access: Access, embargo: Embargo) -> QuerySet[Release]:
    releases = project.releases.select_related("job").order_by("-id")
    return releases if access.is_member else releases.filter(embargo.releases, is_published=True)


def downloads(release: Release, access: Access) -> dict[str, dict[str, Any]]:
    return {
        name: release.files[name]
        for name, least in DOWNLOADS.items()
        if release.made_at and access >= least
    }


def set_published(release: Release, *, is_published: bool, with_contact: bool = False) -> None:
    if release.made_at is None:
        raise Refusal(f"{release} is not made yet.")
    if is_published and not release.is_published and release.may_hold_contact and not with_contact:
        raise Refusal(
            f"{release} may hold the consent contact's name and address, and it cannot change. "
            "Make a new release, which leaves them out, or agree to publish them."
        )
    release.is_published = is_published
    release.save(update_fields=["is_published"])


@transaction.atomic
def start_release(project: Project, choices: Choices, *, is_queued: bool = True) -> Release:
    """One at a time, since each is compared with the one before."""
    if not NAME.fullmatch(choices.name):
        raise Refusal("Name it with up to 50 letters, digits, dots and dashes, such as v1.0.")
    if len(choices.notes) > MAX_NOTES_LENGTH or "\0" in choices.notes:
        raise Refusal(f"The notes must be plain text of at most {MAX_NOTES_LENGTH:,} characters.")
    lock_project(project)
    if not project.images.exists():
        raise Refusal("There is nothing to release: the project has no images.")
    if busy := project.releases.filter(made_at=None, job__state__in=Job.ACTIVE).first():
        raise Refusal(f"{busy} is still being made. Wait for it, or cancel it on its page.")
    discard_unfinished_files(project.releases.all())
    project.releases.filter(made_at=None).delete()
    if project.releases.filter(name__iexact=choices.name).exists():
        raise Refusal(
            f"There is a release “{choices.name}”, and it cannot change. Choose another name."
        )
    namesakes = lifecycle.answering_to(project.slug).filter(is_published=True)
    if Release.objects.filter(project__in=namesakes, name=choices.name, is_published=True).exists():
        raise Refusal(
            f"A removed project published “{choices.name}” at this address. Choose another name."
        )
    start = release_job.start if is_queued else release_job.start_in_foreground
    job = start(project.pk, f"Release {choices.name}")
    return project.releases.create(job=job, **asdict(choices))


def release_now(project: Project, choices: Choices, show: Progress) -> Release:
    for job in release_job.jobs(project.pk).filter(state=Job.State.RUNNING):
        sweeping.end_if_orphaned(job)
    release = start_release(project, choices, is_queued=False)
    assert release.job
    try:
        with running.attempting(release.job) as attempt:

            def progress(done: int, total: int) -> None:
                attempt.progress(done, total)
                show(done, total)

            release_job.work(release.job, progress)
    except running.Stopped:
        raise Refusal(f"{release} was cancelled on its page.") from None
    return Release.objects.get(pk=release.pk)


def check_free(path: Path) -> None:
    """Before the release is made, since it cannot be made again."""
    if path.exists() or not path.parent.is_dir():
        raise Refusal(f"{path} exists, or its folder does not. Give --out a new file's name.")


def copy_archive(release: Release, path: Path) -> None:
    """Whole or not at all."""
    with scratch_folder(path.parent) as scratch:
        with (scratch / ARCHIVE).open("wb") as file:
            file.writelines(store.blocks(f"{release.folder}/{ARCHIVE}"))
        check_free(path)
        (scratch / ARCHIVE).rename(path)


def discard_unfinished_files(releases: QuerySet[Release]) -> None:
    """What was stored by attempts at these releases that have died or been cancelled."""
    for release in releases.filter(made_at=None).exclude(folder="").select_related("job"):
        job = release.job
        if not (job and job.is_active and release.folder == _folder_of(job)):
            with transaction.atomic():
                unmade = Release.objects.filter(pk=release.pk, made_at=None, folder=release.folder)
                if unmade.update(folder=""):
                    leftovers.leave(names=[f"{release.folder}/"])


@job_kind("release", queue="bulk")
def release_job(job: Job, progress: Progress) -> dict[str, Any]:
    release = Release.objects.select_related("project").get(job=job)
    if release.made_at:
        return {}
    catch_up(release.project, with_fits=True, progress=progress)
    discard_unfinished_files(release.project.releases.all())
    leftovers.clear()
    unmade = Release.objects.filter(
        pk=release.pk, made_at=None, job__attempt_token=job.attempt_token
    )
    # Recorded before anything is stored there, so that it is found if this process is killed.
    release.folder = _folder_of(job)
    unmade.update(folder=release.folder)
    with scratch_folder() as scratch:
        with snapshot():
            _write_files(release, scratch, progress)
        for path in scratch.iterdir():
            store_file(path, f"{release.folder}/{path.name}")
            release.files[path.name] = {"bytes": path.stat().st_size, "sha256": file_sha256(path)}
    made = {
        field: getattr(release, field)
        for field in ("made_at", "files", "counts", "changes", "datasheet")
    }
    if not unmade.filter(folder=release.folder).update(**made):
        leftovers.leave(names=[f"{release.folder}/"])
    return {}


def _folder_of(job: Job) -> str:
    return f"releases/{job.attempt_token}"


def _write_files(release: Release, scratch: Path, progress: Progress) -> None:
    project, beside = release.project, Folder(scratch)
    project.refresh_from_db()
    release.made_at = timezone.now()
    subset = Subset.whole(project, with_unreviewed=release.with_unreviewed)
    study, rates = load_study(project), error_table(project)
    # As lists, since the records and the datasheet read them again.
    ratings = [replace(it, rows=list(it.rows)) for it in study_ratings.export_tables(subset)]
    dataset = Dataset(subset, study, release.with_images, ratings, progress, error_rates=rates)
    previous = project.releases.exclude(made_at=None).order_by("id").last()

    write_table(answer_table(subset), beside)
    release.changes = differences.compare(subset, previous, beside)
    with zipfile.ZipFile(scratch / ARCHIVE, "w") as archive:
        inside = Checksummed(Archive(archive))
        tables = write_checked(
            replace(dataset, progress=_quietly(progress)), FORMATS["csv"], inside
        )
        release.counts = tables | write_checked(dataset, FORMATS["coco"], inside)
        write_records(dataset, inside)
        write_manifest(dataset, inside, release=release.name, counts=release.counts)

        sections = write_datasheet(release, subset, previous, ratings)
        release.datasheet = [asdict(section) for section in sections]
        write_text(beside, DATASHEET, as_markdown(str(release), sections))
        document = croissant_document(release, inside.digests)
        write_text(beside, CROISSANT, json.dumps(document, indent=2, ensure_ascii=False))
        for name in (DATASHEET, CROISSANT, CHANGES):
            _copy(scratch / name, inside)
        sums = "".join(f"{digest}  {name}\n" for name, digest in sorted(inside.digests.items()))
        write_text(inside.destination, "SHA256SUMS", sums)


def _quietly(progress: Progress) -> Progress:
    """It can still be cancelled, but the bar does not run twice."""
    return lambda done, total: progress(0, 1)


def _copy(path: Path, destination: Destination) -> None:
    with path.open("rb") as source, destination.open(path.name) as file:
        shutil.copyfileobj(source, file)
