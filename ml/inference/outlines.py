"""Makes the outlines that regions are owed."""

import logging
import math
import time
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import QuerySet

from common import model_service
from common.chunks import in_chunks
from common.outages import is_outage
from common.progress import Progress, no_progress
from datasets import masks
from datasets.images.files import derivative_name, file_sha256, local_copy
from datasets.images.pixels import FULL
from datasets.labels import live_outlines
from datasets.labels.live_outlines import Clicks
from datasets.models import Image, Maker, Origin, Outline, Project, Region
from ml.data.pictures import FilePicture
from ml.kinds import MODEL_KINDS
from ml.training import memory, versions, weights
from ml.vision.base import Outliner, Prompt
from ml.vision.outlines.finishing import quality_by_shape
from ml.vision.outlines.methods import METHODS, load_outliner

logger = logging.getLogger(__name__)

SERVICE_PATIENCE_SECONDS = 30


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
    owed, has_service = regions_owed(project), True
    # People's and the newest first: someone may be watching for the region they have just marked.
    queue = owed.select_related("image", "project").order_by("-id")
    while newest := queue.filter(maker=None).first() or queue.first():
        if time.monotonic() > deadline:
            return counts
        done = counts.outlined + counts.failed
        progress(done, done + owed.count())
        chosen = method or newest.project.rules.outlines.method
        regions = owed.filter(image=newest.image)
        if has_service and chosen == live_outlines.METHOD:
            has_service = _outline_by_service(newest.image, regions, counts)
        if regions.exists():
            _outline_image(newest.image, regions, chosen, counts)
    progress(counts.outlined + counts.failed, counts.outlined + counts.failed)
    return counts


def estimate_qualities(project: Project) -> None:
    """For machines' outlines that were stored with none."""
    lacking = Outline.objects.filter(region__project=project, origin=Origin.MODEL, quality=None)
    for ids in in_chunks(lacking.values_list("pk", flat=True)):
        for outline in lacking.filter(pk__in=ids).select_related("region__image"):
            region = outline.region
            quality = quality_by_shape(outline.segmentation, _prompt(region), region.image.size_wh)
            lacking.filter(pk=outline.pk).update(quality=quality)


def _outline_image(
    image: Image, regions: QuerySet[Region], method: str, counts: OutlineCounts
) -> None:
    outliner, maker = _outliner(image.project, method)
    try:
        with local_copy(derivative_name(image.sha256, FULL)) as path:
            # Not by the original's hash, or views of a picture would be kept past its repair.
            picture = FilePicture(path, file_sha256(path))
            for region in list(regions.select_related("image").order_by("id")):
                counts.outlined += _store(region, outliner.outline(picture, _prompt(region)), maker)
    except Exception as error:
        if isinstance(error, DatabaseError) or is_outage(error):
            raise
        # One image that cannot be outlined must not hold up all the others.
        logger.exception("Could not outline the regions of %s", image.source_name)
        counts.failed += regions.update(outline_owed=False, outline_error=repr(error)[:300])


def _outline_by_service(image: Image, regions: QuerySet[Region], counts: OutlineCounts) -> bool:
    """If it encoded the image for whoever clicked. Other images would push theirs out.

    Returns whether it is worth asking again: one that hangs would hold up every image.
    """
    options: dict[str, Any] = {
        "patience_seconds": SERVICE_PATIENCE_SECONDS,
        "only_if_expected": True,
    }
    try:
        for region in list(regions.select_related("image").order_by("id")):
            drawing = live_outlines.draw(image, Clicks.of(region), asker="the queue", **options)
            counts.outlined += _store(region, drawing, Maker.named(live_outlines.METHOD))
    except model_service.Unavailable as refusal:
        return isinstance(refusal, model_service.Busy)
    return True


def _outliner(project: Project, method: str) -> tuple[Outliner, Maker]:
    if method in MODEL_KINDS:
        version = versions.require_version(project, method)
        return weights.load_model(version), version.maker
    return load_outliner(method, sam_model=settings.IMPASTO_SAM_MODEL), Maker.named(method)


def _prompt(region: Region) -> Prompt:
    return Prompt.from_stored(*Clicks.of(region).plain())


def _store(region: Region, drawing: masks.Drawing, maker: Maker) -> bool:
    if region.corrections and maker.name == live_outlines.METHOD:
        maker = maker.corrected()
    area = masks.segmentation_area(drawing.segmentation, region.image.size_wh)
    with transaction.atomic():
        # Only if nobody else has outlined or moved the region meanwhile.
        owed = Region.objects.filter(pk=region.pk, outline_owed=True)
        now = owed.select_for_update(no_key=True).first()
        if not now or Clicks.of(now) != Clicks.of(region):
            return False
        owed.update(outline_owed=False)
        Outline(region=region, **vars(drawing), area=area, maker=maker, origin=Origin.MODEL).save()
    return True
