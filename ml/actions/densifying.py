"""Adds a model's regions where people have marked none."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Count

from common.chunks import chunks
from common.errors import Refusal
from datasets import changes, geometry
from datasets.labels.guesses import SAME_REGION_IOU, PeoplesWord, overlaps
from datasets.models import Image, Material, Origin, Outline, Project, Region, Review, Split
from datasets.projects.asking_order import ask_first_about
from ml.actions.base import MIN_SCORE, Action
from ml.data.admission import Admission, Judge, calibrate
from ml.data.examples import vouched_regions
from ml.data.loaded import Loaded
from ml.models import ModelVersion
from ml.vision.calibration import Verdict
from ml.vision.detectors.base import Detection
from ml.vision.detectors.scoring import judge_detections
from ml.vision.examples import Example

IMAGES_PER_BATCH = 50


@dataclass(frozen=True)
class Densify(Action):
    # For each image its candidates, from `model_region`. One that has an outline has it set.
    find_regions: Callable[
        [Loaded[Any], Sequence[Image], Sequence[Material]], Iterator[list[Region]]
    ]
    # By default a region is right if its box matches a person's.
    judge: Judge | None = None
    # In place of the study's.
    precision: float | None = None

    name = "densify"
    button = "Add its regions"
    job_title = "Adding the regions of"
    adds_regions = True

    def apply(self, loaded: Loaded[Any]) -> dict[str, int]:
        """Looks in every image first, then changes a few images' regions in each transaction.

        Running it again goes on where it was cut off, since what it finds again is kept.
        """
        version, project = loaded.version, loaded.version.project
        found = self._find_everywhere(loaded)
        # Those kept are the same version's, found again.
        counts = {"added": 0, "kept": 0, "removed": 0}
        current = ModelVersion.objects.filter(pk=version.pk, is_current=True)
        for image_ids in chunks(found, IMAGES_PER_BATCH):
            with transaction.atomic():
                changes.lock_project(project)
                if not current.exists():
                    raise Refusal(f"{version} is no longer current, so its regions were not added.")
                _refuse_during_audit(version)
                _replace_regions(version, {pk: found[pk] for pk in image_ids}, counts)
        current.update(densify_owed=False)
        changes.outlines_owed.send(Project, project=project)
        return counts

    def foresee(self, loaded: Loaded[Any]) -> None:
        calibrate(loaded, self._judge, self._precision(loaded.version.project))

    def check(self, version: ModelVersion) -> None:
        _refuse_during_audit(version)
        project = version.project
        if self._precision(project) and not vouched_regions(project, Split.VAL).exists():
            raise Refusal(
                f"No val image has a region, so the precision of {version} cannot be measured. "
                "Mark some, or set the precision to 0 to add all that score 0.5 or more."
            )

    def forget(self, kind: str, image: Image) -> None:
        unasked = image.regions.replaceable(kind).filter(audit_set=None)
        _remove(image.project, list(unasked.values_list("id", flat=True)))

    def _precision(self, project: Project) -> float:
        return project.rules.models.precision if self.precision is None else self.precision

    def _judge(
        self, loaded: Loaded[Any], examples: Sequence[Example], material_ids: Sequence[int]
    ) -> list[Verdict]:
        if self.judge:
            return self.judge(loaded, examples, material_ids)
        project, classes = loaded.version.project, {pk: at for at, pk in enumerate(material_ids)}
        by_hash = {image.sha256: image for image in project.images.filter(split=Split.VAL)}
        images = [by_hash[example.picture.key] for example in examples]
        detections = [
            [Detection(classes[one.material_id], one.box_xyxy, one.score or 0) for one in regions]
            for regions in self.find_regions(loaded, images, list(project.materials.live()))
        ]
        return judge_detections(examples, detections, class_count=len(classes))

    def _find_everywhere(self, loaded: Loaded[Any]) -> dict[int, list[Region]]:
        """Unsaved regions, by image id."""
        project = loaded.version.project
        admission = calibrate(loaded, self._judge, self._precision(project))
        finished = _marked_in_full(project) if admission else set()
        materials = list(project.materials.live())
        images = list(project.images.order_by("id").only("project", "sha256", "width", "height"))
        # Nothing would be added, and only checking has a use for how unsure the model is.
        if admission and not any(admission.cuts) and not project.rules.clicks.check_proposals:
            return {image.pk: [] for image in images}
        found, uncertainties = {}, {}
        for regions, image in zip(
            self.find_regions(loaded, images, materials), images, strict=True
        ):
            unsettled = [one for one in regions if (image.pk, one.material_id) not in finished]
            found[image.pk] = _admitted(unsettled, admission)
            chances = np.array([region.score for region in unsettled], float)
            uncertainties[image.pk] = float(chances @ (1 - chances))
        ask_first_about(project, uncertainties)
        return found


def _admitted(regions: list[Region], admission: Admission | None) -> list[Region]:
    """With an admission, every one of `regions` gets its calibrated score."""
    if not admission:
        admitted = [region for region in regions if (region.score or 0) >= MIN_SCORE]
    else:
        admitted = list(filter(admission.admits, regions))
    for region in regions:
        region.score = round(admission.chance(region) if admission else region.score or 0, 4)
    return admitted


def _marked_in_full(project: Project) -> set[tuple[int, int]]:
    """Images and materials that were imported, or of which workers could have marked more.

    Once the regions that people marked there are taken away, what is left is mostly mistakes.
    """
    pair, regions = ("image", "material"), project.regions.exportable().order_by()
    by_workers = regions.filter(support__gt=0).values(*pair).annotate(marked=Count("id"))
    below_limit = by_workers.filter(marked__lt=project.rules.clicks.max_instances)
    imported = regions.filter(origin=Origin.IMPORT).values_list(*pair).distinct()
    return {*imported, *below_limit.values_list(*pair)}


def _refuse_during_audit(version: ModelVersion) -> None:
    """Replacing regions in an audit would throw away the votes that are being paid for."""
    waiting = version.project.regions.replaceable(version.kind).awaiting_audit()
    if audited := waiting.exclude(maker=version.maker_id).first():
        raise Refusal(
            f"The regions of {audited.maker} are being audited, and are not replaced "
            "until that is finished or stopped."
        )


def model_region(
    version: ModelVersion, image: Image, material: Material, box_xyxy: geometry.Box, score: float
) -> Region:
    region = Region(project_id=image.project_id, image=image, material=material)
    region.origin, region.maker, region.score = Origin.MODEL, version.maker, score
    region.x0, region.y0, region.x1, region.y1 = box_xyxy
    return region


def _replace_regions(
    version: ModelVersion, found: dict[int, list[Region]], counts: dict[str, int]
) -> None:
    stored = Region.objects.filter(image__in=found).exclude(review=Review.REPLACED)
    replaceable = set(stored.replaceable(version.kind).values_list("id", flat=True))
    old: dict[int, list[Region]] = defaultdict(list)
    lasting: dict[tuple[int, int], list[Region]] = defaultdict(list)
    for region in stored.order_by("id"):
        if region.pk in replaceable:
            old[region.image_id].append(region)
        else:
            lasting[region.image_id, region.material_id].append(region)
    word = PeoplesWord(list(found))
    # An earlier version's guess does not come back beside this one's.
    waiting = Region.objects.filter(image__in=found, is_displaced=True, maker__kind=version.kind)
    outdated = waiting.exclude(maker=version.maker_id).exclude(audit=Region.Audit.VERIFIED)
    outdated.update(is_displaced=False)

    new = []
    for image_id, detections in found.items():
        for region in detections:
            # Rejected regions are among the lasting ones, and so do not come back.
            if word.displaces(region) or overlaps(region, lasting[image_id, region.material_id]):
                continue
            # Found again by the same version: it keeps its id, its outline and its audit.
            same_version = (r for r in old[image_id] if r.maker_id == version.maker_id)
            if twin := _best_match(region, same_version):
                old[image_id].remove(twin)
                counts["kept"] += 1
            else:
                new.append(region)
    gone = [region.pk for regions in old.values() for region in regions]
    _remove(version.project, gone)
    outlines = [region.outline for region in new if not region.outline_owed]
    Region.objects.bulk_create(new)
    Outline.objects.bulk_create(outlines)
    counts["added"] += len(new)
    counts["removed"] += len(gone)


def _best_match(region: Region, others: Iterable[Region]) -> Region | None:
    def overlap(other: Region) -> float:
        return geometry.box_iou(region.box_xyxy, other.box_xyxy)

    best = max(
        (r for r in others if r.material_id == region.material_id), key=overlap, default=None
    )
    return best if best and overlap(best) >= SAME_REGION_IOU else None


def _remove(project: Project, region_ids: list[int]) -> None:
    """Those that workers were asked about stay, out of sight: their answers are the record."""
    regions = Region.objects.filter(pk__in=region_ids)
    regions.filter(audit=Region.Audit.UNASKED, questions=None, trials=None).delete()
    regions.update(review=Review.REPLACED)
    changes.knowledge_changed(project, Image.objects.filter(regions__in=regions))
