"""Maps images, and keeps what follows from a map: its overlay, its shares and its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyvips
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from datasets import changes
from datasets.models import Flag, Image, Material, Origin, Presence
from jobs.errors import Refusal
from jobs.progress import PhasedProgress
from ml.models import MaterialMap, MaterialShare, ModelVersion
from ml.pictures import StoredPicture
from ml.vision.geometry import fit_grid
from ml.vision.materials.base import ClassMap, Mapper
from ml.vision.materials.regions import strongest_evidence
from ml.vision.outlining import Picture

OVERLAY_SIDE_PX = 1024
MIN_SHARE = 0.001
# A label is doubted only for a material that the version gets mostly right on val.
MIN_ACCURACY_TO_DOUBT = 0.5
ABSENT_DOUBTED_FROM_SHARE = 0.05
PRESENT_DOUBTED_UNDER_PROBABILITY = 0.02
DOUBTS = (Flag.Kind.MODEL_SEES_IT, Flag.Kind.MODEL_SEES_NONE)


@dataclass(frozen=True)
class TodaysMapper:
    """A Mapper whose classes are `material_ids`, whatever the taxonomy was at its training."""

    version: ModelVersion
    mapper: Mapper
    material_ids: Sequence[int]

    def predict(self, picture: Picture) -> ClassMap:
        own = self.mapper.predict(picture)
        planes = dict(zip(self.version.class_ids, own.probabilities, strict=True))
        if planes.keys().isdisjoint(self.material_ids):
            raise Refusal(f"{self.version} knows none of today's materials. Train it again.")
        unknown = np.zeros_like(own.probabilities[0])
        return ClassMap(
            np.stack([planes.get(pk, unknown) for pk in self.material_ids]), own.size_wh
        )


def map_images(
    version: ModelVersion,
    mapper: Mapper,
    images: Sequence[Image],
    materials: Sequence[Material],
    progress: PhasedProgress,
) -> Iterator[ClassMap]:
    """One for each image, with `materials` as its classes. Each is recorded as it is made."""
    todays = TodaysMapper(version, mapper, [material.pk for material in materials])
    for done, image in enumerate(images):
        progress("Mapping", done, len(images))
        class_map = todays.predict(StoredPicture(image.sha256, image.size_wh))
        _record(MaterialMap(image=image, version=version), class_map, materials)
        yield class_map
    progress("Mapping", len(images), len(images))


def category_png(
    class_map: ClassMap, materials: Sequence[Material], size_wh: tuple[int, int]
) -> bytes:
    """Each pixel is a category id: in 8 bits if they all fit, else in 16."""
    category_ids = [material.category_id for material in materials]
    if max(category_ids) >= 2**16:
        raise Refusal("A PNG cannot hold a category id above 65,535.")
    is_wide = max(category_ids) >= 2**8
    pixels = np.array(category_ids, np.uint16 if is_wide else np.uint8)[class_map.labels(size_wh)]
    image = pyvips.Image.new_from_array(pixels, interpretation="grey16" if is_wide else "b-w")
    return bytes(image.pngsave_buffer())


def _record(new: MaterialMap, class_map: ClassMap, materials: Sequence[Material]) -> None:
    size_wh = fit_grid((0, 0, *class_map.size_wh), OVERLAY_SIDE_PX).size_wh
    default_storage.save(new.file_name, ContentFile(category_png(class_map, materials, size_wh)))
    shares = zip(materials, class_map.shares().tolist(), strict=True)
    with transaction.atomic():
        changes.lock_project(new.version.project)
        old = MaterialMap.objects.filter(pk=new.pk).first()
        new.save()
        new.shares.all().delete()
        MaterialShare.objects.bulk_create(
            MaterialShare(map=new, material=material, share=share)
            for material, share in shares
            if share >= MIN_SHARE
        )
        # One that a curator has resolved stays, and so is not raised again.
        new.image.flags.filter(kind__in=DOUBTS, resolved_at=None).delete()
        Flag.objects.bulk_create(_doubts(new, class_map, materials), ignore_conflicts=True)
    if old and old.version != new.version:
        default_storage.delete(old.file_name)


def _doubts(
    made: MaterialMap, class_map: ClassMap, materials: Sequence[Material]
) -> Iterator[Flag]:
    """Where the map strongly disagrees with a settled label that no curator has looked at."""
    image, on_val = made.image, made.version.scores.get("val") or {}
    settled = dict(image.presences.exclude(origin=Origin.CURATOR).values_list("material", "state"))
    boxed = set(
        image.regions.exportable().exclude(origin=Origin.MODEL).values_list("material", flat=True)
    )
    for material, share, peak in zip(materials, *strongest_evidence(class_map), strict=True):
        accuracy = on_val.get("by_class", {}).get(material.name) or 0
        if accuracy < MIN_ACCURACY_TO_DOUBT or material.pk in boxed:
            continue
        state, about = settled.get(material.pk), {"project_id": image.project_id, "image": image}
        if state == Presence.State.ABSENT and share >= ABSENT_DOUBTED_FROM_SHARE:
            yield Flag(kind=Flag.Kind.MODEL_SEES_IT, material=material, **about)
        elif state == Presence.State.PRESENT and peak < PRESENT_DOUBTED_UNDER_PROBABILITY:
            yield Flag(kind=Flag.Kind.MODEL_SEES_NONE, material=material, **about)
