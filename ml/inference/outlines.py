"""Makes the outlines that regions are owed."""

import logging
import math
import time
from dataclasses import dataclass

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import QuerySet

from common.outages import is_outage
from common.progress import Progress, no_progress
from datasets import masks
from datasets.images.files import derivative_name, file_sha256, local_copy
from datasets.images.pixels import FULL
from datasets.models import Image, Maker, Origin, Outline, Project, Region
from ml.data.pictures import FilePicture
from ml.kinds import MODEL_KINDS
from ml.training import memory, versions, weights
from ml.vision.base import Outliner, Prompt
from ml.vision.outlines.methods import METHODS, load_outliner

logger = logging.getLogger(__name__)


@dataclass
class OutlineCounts:
    outlined: int = 0
    failed: int = 0


def method_names() -> list[str]:
    return [*METHODS, *(kind.name for kind in MODEL_KINDS.values() if kind.is_outliner)]


def regions_owed(project: Project) -> QuerySet[Region]:
    return Region.objects.filter(project=project, outline_owed=True).standing()


def regions_failed(project: Project) -> QuerySet[Region]:
    return Region.objects.filter(project=project).standing().filter(outline_error__gt="")


def forgive_failures(project: Project) -> None:
    regions_failed(project).update(outline_owed=True, outline_error="")


@memory.given_back(keep_models=True)
def outline_regions(
    project: Project,
    *,
    method: str | None = None,
    progress: Progress = no_progress,
    most_seconds: float = math.inf,
) -> OutlineCounts:
    """Work until none is owed, an image at a time. `method` defaults to the study's."""
    if method in MODEL_KINDS:
        versions.require_version(project, method)
    counts, deadline = OutlineCounts(), time.monotonic() + most_seconds
    owed = regions_owed(project)
    # People's and the newest first: someone may be watching for the region they have just marked.
    queue = owed.select_related("image", "project").order_by("-id")
    while newest := queue.filter(maker=None).first() or queue.first():
        if time.monotonic() > deadline:
            return counts
        done = counts.outlined + counts.failed
        progress(done, done + owed.count())
        outliner, maker = _outliner(project, method or newest.project.rules.outlines.method)
        _outline_image(newest.image, owed.filter(image=newest.image), outliner, maker, counts)
    progress(counts.outlined + counts.failed, counts.outlined + counts.failed)
    return counts


def _outliner(project: Project, method: str) -> tuple[Outliner, Maker]:
    if method in MODEL_KINDS:
        version = versions.require_version(project, method)
        return weights.load_model(version), version.maker
    return load_outliner(method, sam_model=settings.IMPASTO_SAM_MODEL), Maker.named(method)


def _outline_image(
    image: Image, regions: QuerySet[Region], outliner: Outliner, maker: Maker, counts: OutlineCounts
) -> None:
    try:
        with local_copy(derivative_name(image.sha256, FULL)) as path:
            # Not by the original's hash, or views of a picture would be kept past its repair.
            picture = FilePicture(path, file_sha256(path))
            for region in list(regions.select_related("image").order_by("id")):
                points = tuple((x, y) for x, y in region.extreme_points or []) or None
                patch = outliner.outline(picture, Prompt(region.box_xyxy, points))
                counts.outlined += _store(region, masks.encode_patch(patch, image.size_wh), maker)
    except Exception as error:
        if isinstance(error, DatabaseError) or is_outage(error):
            raise
        # One image that cannot be outlined must not hold up all the others.
        logger.exception("Could not outline the regions of %s", image.source_name)
        counts.failed += regions.update(outline_owed=False, outline_error=repr(error)[:300])


def _store(region: Region, segmentation: masks.Segmentation, maker: Maker) -> bool:
    area = masks.segmentation_area(segmentation, region.image.size_wh)
    with transaction.atomic():
        # Only if nobody else has outlined or moved the region meanwhile.
        owed = Region.objects.filter(pk=region.pk, outline_owed=True)
        now = owed.select_for_update(no_key=True).first()
        if (
            not now
            or now.box_xyxy != region.box_xyxy
            or now.extreme_points != region.extreme_points
        ):
            return False
        owed.update(outline_owed=False)
        Outline(
            region=region, segmentation=segmentation, area=area, maker=maker, origin=Origin.MODEL
        ).save()
    return True
