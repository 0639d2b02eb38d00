"""Adds the detector's regions where people have marked none."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction

from datasets import changes, geometry
from datasets.models import Image, Origin, Presence, Project, Region, Review
from jobs.errors import Refusal
from jobs.progress import PhasedProgress
from ml import versions, weights
from ml.kinds.detector import MIN_SCORE, detect
from ml.models import ModelVersion
from ml.pictures import StoredPicture

SAME_REGION_IOU = 0.5
IMAGES_PER_BATCH = 500


@dataclass
class DensifyCounts:
    added: int = 0
    # The same version's, found again.
    kept: int = 0
    removed: int = 0


def densify(project: Project, progress: PhasedProgress) -> DensifyCounts:
    """Detects in every image first, then changes the regions in one transaction."""
    version = versions.require_version(project, "detector")
    found = _detect_everywhere(version, progress)
    counts, image_ids = DensifyCounts(), list(found)
    with transaction.atomic():
        changes.lock_project(project)
        if versions.current(project, "detector") != version:
            raise Refusal(f"{version} is no longer current, so its regions were not added.")
        for start in range(0, len(image_ids), IMAGES_PER_BATCH):
            batch = {pk: found[pk] for pk in image_ids[start : start + IMAGES_PER_BATCH]}
            _replace_regions(version, batch, counts)
        ModelVersion.objects.filter(pk=version.pk).update(densify_owed=False)
        changes.outlines_owed.send(Project, project=project)
    return counts


def _detect_everywhere(version: ModelVersion, progress: PhasedProgress) -> dict[int, list[Region]]:
    """Unsaved regions, by image id, the best first."""
    project = version.project
    material_ids = list(project.materials.filter(retired=False).values_list("id", flat=True))
    images = list(project.images.order_by("id").only("project", "sha256", "width", "height"))
    pictures = [StoredPicture(image.sha256, image.size_wh) for image in images]
    detections = detect(version, weights.load_model(version), pictures, material_ids, progress)
    return {
        image.pk: [
            Region(
                project=project,
                image_id=image.pk,
                material_id=material_ids[one.class_index],
                origin=Origin.MODEL,
                model_version=str(version),
                score=round(one.score, 4),
                **dict(zip(("x0", "y0", "x1", "y1"), one.box_xyxy, strict=True)),
            )
            for one in found
            if one.score >= MIN_SCORE
        ]
        for image, found in zip(images, detections, strict=True)
    }


def _replace_regions(
    version: ModelVersion, found: dict[int, list[Region]], counts: DensifyCounts
) -> None:
    stored = Region.objects.filter(image__in=found).exclude(review=Review.REPLACED)
    replaceable = set(stored.replaceable().values_list("id", flat=True))
    old: dict[int, list[Region]] = defaultdict(list)
    lasting: dict[int, list[Region]] = defaultdict(list)
    for region in stored.order_by("id"):
        (old if region.pk in replaceable else lasting)[region.image_id].append(region)
    absences = Presence.objects.filter(image__in=found, state=Presence.State.ABSENT)
    absent = set(absences.values_list("image", "material"))

    new = []
    for image_id, detections in found.items():
        for region in detections:
            if (image_id, region.material_id) in absent or _is_known(region, lasting[image_id]):
                continue
            # Found again by the same version: it keeps its id, its outline and its audit.
            same_version = (r for r in old[image_id] if r.model_version == str(version))
            if twin := _best_match(region, same_version):
                old[image_id].remove(twin)
                counts.kept += 1
            else:
                new.append(region)
    gone = [region.pk for regions in old.values() for region in regions]
    _remove(version.project, gone)
    Region.objects.bulk_create(new)
    counts.added += len(new)
    counts.removed += len(gone)


def _is_known(region: Region, lasting: Sequence[Region]) -> bool:
    """A person's box has the place, whatever its material; any other has it for its own.

    So a region that was rejected does not come back, but the place may be another material's.
    """
    return any(
        geometry.box_iou(region.box_xyxy, other.box_xyxy) >= SAME_REGION_IOU
        for other in lasting
        if other.material_id == region.material_id
        or (other.origin != Origin.MODEL and not other.is_left_out)
    )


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
    regions.filter(audit=Region.Audit.UNASKED, questions=None).delete()
    regions.update(review=Review.REPLACED)
    changes.knowledge_changed(project, Image.objects.filter(regions__in=regions))
