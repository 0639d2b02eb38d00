"""Adds a model's regions where people have marked none."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from common.errors import Refusal
from common.progress import PhasedProgress
from datasets import changes, geometry
from datasets.labels.guesses import SAME_REGION_IOU, PeoplesWord, overlaps
from datasets.models import Image, Outline, Project, Region, Review
from ml.inference import suggestions
from ml.kinds import REGION_FINDERS
from ml.kinds.base import MIN_SCORE
from ml.models import ModelVersion
from ml.training import versions, weights

IMAGES_PER_BATCH = 500


@dataclass
class DensifyCounts:
    added: int = 0
    # The same version's, found again.
    kept: int = 0
    removed: int = 0


def densify(project: Project, kind: str, progress: PhasedProgress) -> DensifyCounts:
    """Looks in every image first, then changes the regions in one transaction."""
    version = versions.require_version(project, kind)
    refuse_during_an_audit(version)
    found = _find_everywhere(version, progress)
    counts, image_ids = DensifyCounts(), list(found)
    with transaction.atomic():
        changes.lock_project(project)
        if versions.current(project, kind) != version:
            raise Refusal(f"{version} is no longer current, so its regions were not added.")
        refuse_during_an_audit(version)
        for start in range(0, len(image_ids), IMAGES_PER_BATCH):
            batch = {pk: found[pk] for pk in image_ids[start : start + IMAGES_PER_BATCH]}
            _replace_regions(version, batch, counts)
        ModelVersion.objects.filter(pk=version.pk).update(densify_owed=False)
        changes.outlines_owed.send(Project, project=project)
    suggestions.suggest_with_all(project, progress)
    return counts


def refuse_during_an_audit(version: ModelVersion) -> None:
    """Replacing those regions would throw away the votes that are being paid for."""
    waiting = (
        Region.objects.filter(project=version.project_id).replaceable(version.kind).awaiting_audit()
    )
    if audited := waiting.exclude(model_version=str(version)).first():
        raise Refusal(
            f"The regions of {audited.model_version} are being audited, and are not replaced until "
            "that is finished or stopped."
        )


def _find_everywhere(version: ModelVersion, progress: PhasedProgress) -> dict[int, list[Region]]:
    """Unsaved regions, by image id."""
    project, model = version.project, weights.load_model(version)
    materials = list(project.materials.live())
    images = list(project.images.order_by("id").only("project", "sha256", "width", "height"))
    found = REGION_FINDERS[version.kind].find_regions(version, model, images, materials, progress)
    return {
        image.pk: [region for region in regions if (region.score or 0) >= MIN_SCORE]
        for regions, image in zip(found, images, strict=True)
    }


def _replace_regions(
    version: ModelVersion, found: dict[int, list[Region]], counts: DensifyCounts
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
    waiting = Region.objects.filter(image__in=found, is_displaced=True).made_by(version.kind)
    outdated = waiting.exclude(model_version=str(version)).exclude(audit=Region.Audit.VERIFIED)
    outdated.update(is_displaced=False)

    new = []
    for image_id, detections in found.items():
        for region in detections:
            # Rejected regions are among the lasting ones, and so do not come back.
            if word.displaces(region) or overlaps(region, lasting[image_id, region.material_id]):
                continue
            # Found again by the same version: it keeps its id, its outline and its audit.
            same_version = (r for r in old[image_id] if r.model_version == str(version))
            if twin := _best_match(region, same_version):
                old[image_id].remove(twin)
                counts.kept += 1
            else:
                new.append(region)
    gone = [region.pk for regions in old.values() for region in regions]
    remove(version.project, gone)
    outlines = [region.outline for region in new if not region.outline_owed]
    Region.objects.bulk_create(new)
    Outline.objects.bulk_create(outlines)
    counts.added += len(new)
    counts.removed += len(gone)


def _best_match(region: Region, others: Iterable[Region]) -> Region | None:
    def overlap(other: Region) -> float:
        return geometry.box_iou(region.box_xyxy, other.box_xyxy)

    best = max(
        (r for r in others if r.material_id == region.material_id), key=overlap, default=None
    )
    return best if best and overlap(best) >= SAME_REGION_IOU else None


def remove(project: Project, region_ids: list[int]) -> None:
    """Those that workers were asked about stay, out of sight: their answers are the record."""
    regions = Region.objects.filter(pk__in=region_ids)
    regions.filter(audit=Region.Audit.UNASKED, questions=None).delete()
    regions.update(review=Review.REPLACED)
    changes.knowledge_changed(project, Image.objects.filter(regions__in=regions))
