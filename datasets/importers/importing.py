"""Carries out a plan: the images with their metadata, then their annotations."""

from collections.abc import Callable

from django.db import transaction

from datasets import changes, corrections
from datasets.importers.base import ImportReport
from datasets.importers.coco import CocoImport
from datasets.importers.coco_file import CocoFile
from datasets.importers.images import ImageImport, describe
from datasets.importers.names import match_names
from datasets.importers.planning import Plan
from datasets.intake import Intake
from datasets.models import Project
from jobs.progress import Progress


def carry_out(
    intake: Intake,
    plan: Plan,
    coco: CocoFile | None,
    stop: Callable[[], None],
    progress: Progress,
) -> ImportReport:
    """Safe to repeat: a second run adds only what the first did not."""
    project = intake.project
    report, names = plan.report, [file.name for file in plan.images]
    coco_names = match_names((entry.file_name for entry in coco.images), names) if coco else {}
    splits = {
        coco_names[mention]: split
        for mention, split in (coco.splits() if coco else {}).items()
        if mention in coco_names
    }
    image_ids = ImageImport(intake, splits, report).run(plan.images, stop, progress)
    if plan.records:
        _describe_stored(project, plan)
    if coco:
        matched = {key: image_ids[name] for key, name in coco_names.items() if name in image_ids}
        CocoImport(intake, coco, report).run(matched, progress)
    records = plan.records | {file.name: file.record for file in plan.images if file.record}
    corrections.note_overruled(project, records, report)
    intake.finish()
    return report


@transaction.atomic
def _describe_stored(project: Project, plan: Plan) -> None:
    changes.lock_project(project)
    for image in list(project.images.all()):
        if record := plan.records.get(image.source_name):
            image.save(update_fields=describe(image, record))
            plan.report.described += 1
