"""The outline that a curator's clicks would give. Nothing is stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib.auth.models import User

from common.errors import Refusal
from datasets import geometry, masks
from datasets.labels import editing, live_outlines
from datasets.labels.live_outlines import Clicks
from datasets.masks.strokes import Stroke
from datasets.models import Image, Region

# Enough to load the models and encode one image, on a busy machine.
PATIENCE_SECONDS = 90


class Asker(NamedTuple):
    curator: User
    # For the image to be encoded, as a script would. A page asks again instead.
    waits: bool


def preview_new(image: Image, points: object, corrections: object, *, by: Asker) -> dict[str, Any]:
    if points is None:
        raise Refusal("Give extreme_points, or the region whose outline is to be mended.")
    with editing.refusing_bad_points():
        clicks = Clicks.checked(points, corrections, image.size_wh)
    drawing = _draw(image, clicks, None, by)
    seal = live_outlines.seal(drawing, clicks, image.size_wh, key=image.sha256)
    return _shown(drawing) | {"seal": seal}


def preview_mended(
    region: Region,
    corrections: object,
    *,
    strokes: Sequence[Stroke],
    start_afresh: bool,
    mended: object,
    by: Asker,
) -> dict[str, Any]:
    """The clicks mend what `editing.correct_outline` would store for the same arguments."""
    size_wh, outline = region.image.size_wh, getattr(region, "outline", None)
    with editing.refusing_bad_points():
        cleaned = geometry.clean_corrections(corrections, size_wh)
    base = outline.segmentation if outline and not start_afresh else None
    if mended or strokes:
        base = editing.stroked(base or [], mended, strokes, size_wh)
    clicks = _around(region, base, cleaned)
    return _shown(_draw(region.image, clicks, base, by)) | {"seal": None}


def _around(
    region: Region, base: masks.Segmentation | None, corrections: Sequence[geometry.Correction]
) -> Clicks:
    """The region's own, unless the outline has by now outgrown its box."""
    own = Clicks(region.box_xyxy, region.extreme_points, corrections)
    if not base:
        return own
    extent = masks.segmentation_box_xyxy(base, region.image.size_wh)
    both = geometry.box_around([extent[:2], extent[2:], own.box_xyxy[:2], own.box_xyxy[2:]])
    growth = max(abs(new - old) for new, old in zip(both, own.box_xyxy, strict=True))
    return own if growth <= editing.EDGE_TOLERANCE_PIXELS else Clicks(both, None, corrections)


def _draw(
    image: Image, clicks: Clicks, base: masks.Segmentation | None, by: Asker
) -> masks.Drawing:
    asker, patience = f"curator {by.curator.pk}", PATIENCE_SECONDS * by.waits
    return live_outlines.draw(image, clicks, asker=asker, base=base, patience_seconds=patience)


def _shown(drawing: masks.Drawing) -> dict[str, Any]:
    segmentation = drawing.segmentation
    path = masks.svg_path(segmentation)
    return {"segmentation": segmentation, "path": path, "quality": drawing.quality}
