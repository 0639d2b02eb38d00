"""Outlines that are made while a person waits, and the proof that a person was shown one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, cast

from django.core import signing

from common import model_service
from datasets import geometry, masks
from datasets.geometry import Box, Correction, Points
from datasets.models import Image, Maker, Origin, Outline, Region

# The one outline method that takes corrections.
METHOD = "sam"
# For the outline itself, once the image is encoded.
DRAWING_SECONDS = 10


@dataclass(frozen=True)
class Clicks:
    """What a person gave for one region."""

    box_xyxy: Box
    extreme_points: Points | None
    corrections: Sequence[Correction] = ()

    @classmethod
    def checked(cls, points: object, corrections: object, size_wh: tuple[int, int]) -> "Clicks":
        """Raises ValueError with the cause."""
        cleaned = geometry.clean_extreme_points(points, size_wh)
        if not geometry.spans_a_pixel(cleaned):
            raise ValueError("the points are less than a pixel apart, across or down")
        box_xyxy = geometry.box_around(cleaned)
        return cls(box_xyxy, cleaned, geometry.clean_corrections(corrections, size_wh))

    @classmethod
    def of(cls, region: Region) -> "Clicks":
        return cls(region.box_xyxy, region.extreme_points, region.corrections or ())

    def plain(self) -> list[Any]:
        return [list(self.box_xyxy), self.extreme_points, list(self.corrections)]


class Seen(TypedDict):
    """An outline as a person was shown it."""

    segmentation: masks.Segmentation
    area: int
    quality: float


def draw(
    image: Image,
    clicks: Clicks,
    *,
    asker: str,
    base: masks.Segmentation | None = None,
    patience_seconds: float = 0,
    only_if_expected: bool = False,
) -> masks.Drawing:
    """The corrections mend `base` if there is one, and else the outline of the other clicks.

    `patience_seconds` is how long to wait for the image to be encoded. With `only_if_expected`,
    an image that the service neither holds nor has queued is left alone.
    Raises model_service.Unavailable.
    """
    arguments = {
        "image": _described(image),
        "clicks": clicks.plain(),
        "base": base,
        "asker": asker,
        "patience_seconds": patience_seconds,
        "only_if_expected": only_if_expected,
    }
    seconds = patience_seconds + DRAWING_SECONDS
    return masks.Drawing(**model_service.call("outline", arguments, seconds=seconds))


def encode_ahead(images: Iterable[Image], first_rank: int = 0) -> None:
    """In the order of need, after `first_rank` others. It returns at once."""
    if described := [_described(image) for image in images]:
        model_service.hint("encode_ahead", {"images": described, "first_rank": first_rank})


def seal(drawing: masks.Drawing, clicks: Clicks, size_wh: tuple[int, int], *, key: str) -> str:
    """A browser hands this back to say what it showed, and cannot alter it or move it elsewhere."""
    area = masks.segmentation_area(drawing.segmentation, size_wh)
    seen = Seen(segmentation=drawing.segmentation, area=area, quality=drawing.quality)
    return _signer(key).sign_object([clicks.plain(), seen], compress=True)


def unseal(sealed: object, clicks: Clicks, *, key: str) -> Seen:
    """Raises ValueError unless it was sealed under this key, for these very clicks."""
    try:
        sealed_clicks, seen = _signer(key).unsign_object(str(sealed))
    except signing.BadSignature:
        sealed_clicks = None
    if sealed_clicks != clicks.plain():
        raise ValueError("the outline is not one that was shown for these clicks")
    return cast(Seen, seen)


def maker_for(*, is_corrected: bool) -> Maker:
    maker = Maker.named(METHOD)
    return maker.corrected() if is_corrected else maker


def seen_outline(region: Region, seen: Seen, maker: Maker) -> Outline:
    """Unsaved. It stays a machine's, whoever saw or corrected it."""
    return Outline(region=region, **seen, maker=maker, origin=Origin.MODEL, is_seen=True)


def _signer(key: str) -> signing.Signer:
    return signing.Signer(salt=f"impasto.outline.{key}")


def _described(image: Image) -> dict[str, Any]:
    # A repair changes the pixels under the same hash.
    edition = f"{image.project.pictures_remade}:{image.likeness}"
    return {"sha256": image.sha256, "edition": edition, "size_wh": image.size_wh}
