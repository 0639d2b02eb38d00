"""Carries out a plan: the images with their metadata, then their annotations."""

from collections.abc import Callable

from django.db import transaction

from common.progress import Progress
from datasets import changes
from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.coco.document import CocoFile
from datasets.importers.coco.labels import CocoImport
from datasets.importers.images import ImageImport, describe
from datasets.importers.intake import Intake
from datasets.importers.known_images import stored_images
from datasets.importers.metadata import corrections
from datasets.importers.names import match, only_sure
from datasets.importers.planning import Plan
from datasets.models import Project


def carry_out(
    intake: Intake,
    plan: Plan,
    coco: CocoFile | None,
    stop: Callable[[], None],
    progress: Progress,
) -> ImportReport:
    """Safe to repeat: a second run adds only what the first did not."""
    project, report = intake.project, plan.report
    mentions = [entry.file_name for entry in coco.images] if coco else []
    files = only_sure(match(mentions, ((f.name, f) for f in plan.images))) if coco else {}
    splits = {
        files[mention]: split
        for mention, split in (coco.splits() if coco else {}).items()
        if mention in files
    }
    image_ids = ImageImport(intake, splits, report).run(plan.images, stop, progress)
    if plan.records:
        _describe_stored(project, plan)
    if coco:
        matched = _by_any_name(project, mentions, image_ids)
        matched |= {mention: image_ids[f] for mention, f in files.items() if f in image_ids}
        CocoImport(intake, coco, report).run(matched, progress)
    corrections.note_overruled(project, dict(plan.named_records()), report)
    intake.finish()
    return report


def _by_any_name(
    project: Project, mentions: list[str], image_ids: dict[SourceFile, int]
) -> dict[str, int]:
    """Among this import's images, which may be here under the name of a copy."""
    here = set(image_ids.values())
    images = (image for image in stored_images(project) if image.id in here)
    return only_sure(match(mentions, ((name, each.id) for each in images for name in each.names)))


@transaction.atomic
def _describe_stored(project: Project, plan: Plan) -> None:
    changes.lock_project(project)
    records = {image.id: record for image, record in plan.records.items()}
    for image in list(project.images.all()):
        if record := records.get(image.pk):
            image.save(update_fields=describe(image, record))
            plan.report.described += 1
