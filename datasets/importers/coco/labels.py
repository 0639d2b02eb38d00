"""Stores a COCO file's regions and what it says about presence."""

from collections import defaultdict
from typing import Any

from django.db import transaction

from common.errors import Refusal
from common.progress import Progress
from datasets import changes
from datasets.importers.base import ImportReport
from datasets.importers.coco.document import CocoFile, ImageEntry
from datasets.importers.coco.regions import read_region
from datasets.importers.intake import Intake, Stated
from datasets.labels import derived
from datasets.labels.derived import presence
from datasets.models import EXTRA, Image, Maker, Material, Outline, Presence, Project, Region
from datasets.study.taxonomy import name_key


def match_categories(coco: CocoFile, material_names: list[str]) -> None:
    """Refuse a file whose categories the study lacks, before anything is stored."""
    known = {name_key(name) for name in material_names}
    unknown = [c.name for c in coco.categories if name_key(c.name) not in known]
    if unknown:
        raise Refusal(
            f"{len(unknown)} categories of {coco.name} are not materials of the study "
            f"({', '.join(unknown[:5])}). Add them to the study, or import into a new project."
        )


def materials_by_category(project: Project, coco: CocoFile) -> dict[int, Material]:
    live = project.materials.live().prefetch_related("fine_labels")
    by_name = {name_key(material.name): material for material in live}
    return {c.id: by_name[name_key(c.name)] for c in coco.categories}


class CocoImport:
    def __init__(self, intake: Intake, coco: CocoFile, report: ImportReport) -> None:
        project, self.intake = intake.project, intake
        self.project, self.coco, self.report = project, coco, report
        self.materials = materials_by_category(project, coco)
        self.differing: list[str] = []

    def run(self, image_ids: dict[str, int], progress: Progress) -> None:
        """`image_ids` maps the COCO file's `file_name`s to the images they were matched to."""
        self._keep_supercategories()
        for done, entry in enumerate(self.coco.images, start=1):
            if entry.file_name in image_ids:
                self._import_entry(entry, image_ids[entry.file_name])
            else:
                reason = f"{self.coco.name} lists it, but no single imported file has that name."
                self.report.refuse(entry.file_name, reason)
            progress(done, len(self.coco.images))
        for image_id in self.coco.annotations.keys() - {str(e.id) for e in self.coco.images}:
            self.report.refuse(self.coco.name, f"Annotations name the unlisted image {image_id}.")
        self.report.note(
            "Regions that keep the outline and fine label that they have, though the file's "
            "differ. To replace them, remove the imports that gave them, and import again",
            self.differing,
        )
        changes.questions_owed.send(Project, project=self.project)
        changes.outlines_owed.send(Project, project=self.project)

    @transaction.atomic
    def _keep_supercategories(self) -> None:
        changes.lock_project(self.project)
        for category in self.coco.categories:
            # Our exports say "material" where none is known.
            if category.supercategory and not (
                self.coco.is_from_impasto and category.supercategory == "material"
            ):
                material = Material.objects.filter(pk=self.materials[category.id].pk)
                material.update(supercategory=category.supercategory)

    @transaction.atomic
    def _import_entry(self, entry: ImageEntry, image_id: int) -> None:
        changes.lock_project(self.project)
        if not (image := Image.objects.filter(pk=image_id).first()):
            self.report.refuse(entry.file_name, "Its image was removed meanwhile.")
            return
        stated_wh = (entry.width or image.width, entry.height or image.height)
        if stated_wh != image.size_wh:
            turned = " They may ignore its EXIF orientation." * (stated_wh[::-1] == image.size_wh)
            self.report.refuse(
                entry.file_name,
                f"Its annotations are for {stated_wh[0]}×{stated_wh[1]} pixels, but upright it "
                f"is {image.width}×{image.height}, so they were left out.{turned}",
            )
            return
        with self.intake.labelling(image) as stated:
            self._add_regions(entry, image, stated)
            self._set_presence(entry, image, stated)
        self._fill_metadata(entry, image)
        image.questions_owed = True
        image.save()

    def _add_regions(self, entry: ImageEntry, image: Image, stated: Stated) -> None:
        stored, new = defaultdict(list), []
        for region in image.regions.select_related("outline").order_by("-id"):
            stored[_identity(region)].append(region)
        for annotation in self.coco.annotations.get(str(entry.id), []):
            name = f"{entry.file_name}, annotation {annotation.get('id', 'with no id')}"
            try:
                region, outline = read_region(annotation, image, self.materials)
            except ValueError as error:
                self.report.refuse(name, f"{error}".rstrip(".") + ".")
                continue
            # Known by its box, not its id: ids start again in every file.
            if not (same := stored[_identity(region)]):
                new.append((region, outline))
                continue
            stated.region_ids.append(same[-1].pk)
            if _says_otherwise(region, outline, same.pop()):
                self.differing.append(name)

        for maker in sorted({row.maker_id for pair in new for row in pair if row and row.maker_id}):
            Maker.named(maker)
        Region.objects.bulk_create(region for region, _ in new)
        Outline.objects.bulk_create(outline for _, outline in new if outline)
        self.report.regions_added += len(new)

    def _set_presence(self, entry: ImageEntry, image: Image, stated: Stated) -> None:
        states: dict[Material, Presence.State] = {}
        for state, category_ids in [
            (Presence.State.ABSENT, entry.neg_category_ids),
            (Presence.State.DOUBTFUL, entry.doubtful_category_ids),
            (Presence.State.PRESENT, entry.pos_category_ids),
        ]:
            states |= {self.materials[id_]: state for id_ in category_ids if id_ in self.materials}
        statements = [Presence(image=image, material=m, by_import=s) for m, s in states.items()]
        stated.material_ids += [material.pk for material in states]
        presence.store(statements, "by_import")
        derived.derive([image.pk])

    def _fill_metadata(self, entry: ImageEntry, image: Image) -> None:
        """Impasto's own COCO files carry titles and artists too. A table has the last word."""
        given: dict[str, Any] = {
            "licence": self.coco.licence_of(entry),
            "source_url": entry.flickr_url,
        }
        given |= entry.model_extra or {}
        if isinstance(extra := given.get("extra"), dict):
            image.extra = {
                k: v
                for k, v in extra.items()
                if _is_text(k) and _is_text(v) and EXTRA + k not in image.corrections
            } | image.extra
        for field in Image.METADATA_FIELDS:
            value = given.get(field)
            if field in image.corrections or not _is_unset(getattr(image, field)):
                continue
            if field == "date_is_approximate":
                usable = value is True and given.get("date_text") == image.date_text
            elif field.startswith("year_"):
                usable = type(value) is int and abs(value) < 10**6
            else:
                usable = _is_text(value)
            if usable:
                setattr(image, field, value)


def _identity(region: Region) -> str:
    return f"{region.material_id}:" + ",".join(f"{edge:.2f}" for edge in region.box_xyxy)


def _says_otherwise(region: Region, outline: Outline | None, stored: Region) -> bool:
    kept = stored.outline.segmentation if hasattr(stored, "outline") else None
    has_other_outline = outline is not None and outline.segmentation != kept
    return has_other_outline or region.fine_label_id not in (None, stored.fine_label_id)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_unset(value: object) -> bool:
    return value is None or value is False or value == ""
