"""One import: the images, then their metadata, then their annotations."""

from dataclasses import dataclass

from datasets.importers.base import Importer, ImportReport, SourceFile
from datasets.importers.coco import CocoImport
from datasets.importers.coco_file import CocoFile
from datasets.importers.images import ImageImport, is_image
from datasets.importers.metadata import Metadata, describe_images, read_metadata
from datasets.importers.names import match_names
from datasets.models import Project
from datasets.pixels import FORMATS
from jobs.errors import Refusal
from jobs.progress import Progress, no_progress


@dataclass(frozen=True)
class Survey:
    """A source's files, sorted by what they are, before anything is stored."""

    images: list[SourceFile]
    others: list[SourceFile]

    @classmethod
    def of(cls, importer: Importer) -> "Survey":
        survey = cls([], [])
        for file in importer.files():
            (survey.images if is_image(file) else survey.others).append(file)
        return survey

    @property
    def tables(self) -> list[SourceFile]:
        return [file for file in self.others if file.name.lower().endswith(".csv")]

    def require_images(self, source_name: str) -> None:
        if not self.images:
            raise Refusal(f"{source_name} holds no images. Impasto reads {FORMATS}.")


def import_files(
    project: Project,
    survey: Survey,
    *,
    metadata: Metadata | None = None,
    coco: CocoFile | None = None,
    progress: Progress = no_progress,
) -> ImportReport:
    """Safe to repeat: a second run adds only what the first did not."""
    report = ImportReport()
    metadata = metadata or _find_metadata(survey, report)
    names = [file.name for file in survey.images]
    coco_names = match_names((entry.file_name for entry in coco.images), names) if coco else {}
    splits = {
        coco_names[mention]: split
        for mention, split in (coco.splits() if coco else {}).items()
        if mention in coco_names
    }

    image_ids = ImageImport(project, splits, report).run(survey.images, progress)
    if metadata:
        # A table may arrive alone, to describe images that are already here.
        described = image_ids or dict(project.images.values_list("source_name", "id"))
        describe_images(metadata, described, report)
    if coco:
        matched = {key: image_ids[name] for key, name in coco_names.items() if name in image_ids}
        CocoImport(project, coco, report).run(matched, progress)

    used = {source.name for source in (metadata, coco) if source}
    used |= {refusal["name"] for refusal in report.refused}
    report.note("Passed over, not images", [f.name for f in survey.others if f.name not in used])
    return report


def _find_metadata(survey: Survey, report: ImportReport) -> Metadata | None:
    if len(survey.tables) != 1:
        names = [file.name for file in survey.tables]
        report.note("No metadata was read, since it could be in any of these tables", names)
        return None
    try:
        return read_metadata(survey.tables[0])
    except Refusal as refusal:
        report.refuse(survey.tables[0].name, str(refusal))
        return None
