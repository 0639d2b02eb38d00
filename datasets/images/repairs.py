"""Finds pictures that are lost, or that are not what their originals show, and makes them again."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pyvips
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet
from numpy.typing import NDArray

from common.errors import Refusal
from common.progress import PhasedProgress
from datasets import changes
from datasets.images import files, near_duplicates, tiles
from datasets.images.files import Picture, derivative_name, original_name
from datasets.images.pixels import FULL, THUMBNAIL, may_need_adjusting, plain_jpeg, tiff
from datasets.models import Image, Project
from datasets.storage import store

THREADS, BATCH_SIZE = 4, 64
# Of 255. Fourteen bits in sixteen reach 63, and JPEG's ringing adds a little.
DARK_UP_TO = 80
# Where a decoder failed, it left pure black or white.
SUSPECT_FROM_BLANK_SHARE = 0.005
# Of 255: more than two versions of a JPEG encoder differ by.
SAME_UP_TO = 16


class Trouble(StrEnum):
    LOST = "lost"
    MISREAD = "misread"
    # These two cannot be mended from what is stored.
    NO_ORIGINAL = "no original"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class Fault:
    sha256: str
    trouble: Trouble

    @property
    def is_mendable(self) -> bool:
        return self.trouble in (Trouble.LOST, Trouble.MISREAD)


def find_faults(images: QuerySet[Image], progress: PhasedProgress) -> list[Fault]:
    """It changes nothing, and decodes only the originals of pictures that look wrong."""
    # The rows first, since an image's files are stored before its row.
    pictures, originals = _pictures(images), set()
    stored = defaultdict[str, list[str]](list)
    for name in store.names():
        if derivative := files.REMAKEABLE.fullmatch(name):
            stored[derivative[1]].append(sys.intern(derivative[2]))
        elif name.startswith("originals/"):
            originals.add(name)

    def examine(picture: Picture) -> Trouble | None:
        if original_name(picture.sha256) not in originals:
            return Trouble.NO_ORIGINAL
        head = files.head_of(original_name(picture.sha256))
        # Most JPEGs need no copy, and only reading all of one would tell.
        needed = set() if head.startswith(plain_jpeg.START) else {FULL}
        needed |= files.view_names((picture.width, picture.height))
        is_lost = needed.difference(stored.get(picture.sha256, ()))
        return Trouble.LOST if is_lost else _compare(picture, head)

    faults = []
    with ThreadPoolExecutor(THREADS) as threads:
        # In batches, or an interruption would wait for them all.
        for start in range(0, len(pictures), BATCH_SIZE):
            batch = pictures[start : start + BATCH_SIZE]
            found = zip(batch, threads.map(examine, batch), strict=True)
            faults += [Fault(picture.sha256, trouble) for picture, trouble in found if trouble]
            progress("Checking pictures", start + len(batch), len(pictures))
    return faults


def repair(images: QuerySet[Image], progress: PhasedProgress) -> list[Fault]:
    """Returns what it found, mended if it is mendable. Safe to repeat, and beside the site."""
    faults = find_faults(images, progress)
    for done, fault in enumerate(faults):
        faults[done] = _mend(fault)
        progress("Making pictures again", done + 1, len(faults))
    return faults


def repair_if_misread(sha256: str) -> Trouble | None:
    """Returns what was wrong with it."""
    pictures = _pictures(Image.objects.filter(sha256=sha256))
    trouble = _compare(pictures[0], files.head_of(original_name(sha256))) if pictures else None
    if trouble == Trouble.MISREAD:
        _replace(sha256)
    return trouble


def named(faults: list[Fault], images: QuerySet[Image]) -> Iterator[tuple[Fault, str, str]]:
    """Each with the slug of a project and its name there. Projects may share an image."""
    by_hash = {fault.sha256: fault for fault in faults}
    rows = images.order_by("project", "id").values_list("sha256", "project__slug", "source_name")
    return ((by_hash[sha256], slug, name) for sha256, slug, name in rows if sha256 in by_hash)


def _pictures(images: QuerySet[Image]) -> list[Picture]:
    return list({row[0]: Picture(*row) for row in images.values_list(*Picture._fields)}.values())


def _mend(fault: Fault) -> Fault:
    if fault.trouble == Trouble.MISREAD:
        _replace(fault.sha256)
    elif fault.trouble == Trouble.LOST:
        try:
            files.make_lost_derivatives(fault.sha256)
        except files.PictureLost:
            return Fault(fault.sha256, Trouble.DAMAGED)
        return Fault(fault.sha256, repair_if_misread(fault.sha256) or Trouble.LOST)
    elif fault.trouble == Trouble.NO_ORIGINAL:
        # So that the next import reads the file, though it has not changed.
        Image.objects.filter(sha256=fault.sha256).update(source_stamp="")
    return fault


def _compare(picture: Picture, head: bytes) -> Trouble | None:
    original = original_name(picture.sha256)
    if picture.likeness and not may_need_adjusting(head):
        return None
    stored = _values(files.read_file(derivative_name(picture.sha256, THUMBNAIL)))
    if picture.likeness and not _looks_wrong(stored):
        with default_storage.open(original) as file:
            if not tiff.is_misleading(file):
                return None
    try:
        with (
            files.local_copy(original) as path,
            files.derived(path, picture.sha256) as (folder, fresh, _),
        ):
            right = _values((folder / THUMBNAIL).read_bytes())
    except Refusal:
        return Trouble.DAMAGED
    # Its labels would not fit.
    if (fresh.width, fresh.height) != (picture.width, picture.height):
        return Trouble.DAMAGED
    # If its blank files were lost, they have been made right, and only its row shows what was.
    was_blank = fresh.likeness and not picture.likeness
    return Trouble.MISREAD if was_blank or np.abs(right - stored).max() > SAME_UP_TO else None


def _values(jpeg: bytes) -> NDArray[np.int16]:
    return np.atleast_3d(pyvips.Image.new_from_buffer(jpeg, "").numpy()).astype(np.int16)


def _looks_wrong(thumbnail: NDArray[np.int16]) -> bool:
    blank = (thumbnail.max(axis=2) == 0) | (thumbnail.min(axis=2) == 255)
    # Not its very brightest, which may be a hot pixel.
    is_dark = np.quantile(thumbnail, 0.99) <= DARK_UP_TO
    return bool(is_dark or blank.mean() >= SUSPECT_FROM_BLANK_SHARE)


def _replace(sha256: str) -> None:
    """The thumbnail goes last, so that a repair that was cut short is found and done again."""
    with (
        files.local_copy(original_name(sha256)) as original,
        files.derived(original, sha256) as (folder, picture, _),
    ):
        thumbnail = (folder / THUMBNAIL).rename(folder / "last")
        files.store_derivatives(folder, sha256)
        if tiles.is_whole(size_wh := (picture.width, picture.height)):
            # What was stored of the wrong picture, and has not been written over.
            for name in (tiles.WHOLE, *tiles.all_tiles(size_wh)):
                if not (folder / name).exists():
                    default_storage.delete(derivative_name(sha256, name))
        for project in Project.objects.filter(images__sha256=sha256):
            _record(project, picture)
        files.store_file(thumbnail, derivative_name(sha256, THUMBNAIL))


@transaction.atomic
def _record(project: Project, picture: Picture) -> None:
    changes.lock_project(project)
    Project.objects.filter(pk=project.pk).update(pictures_remade=F("pictures_remade") + 1)
    for image in project.images.filter(sha256=picture.sha256):
        image.likeness = picture.likeness
        image.save(update_fields=["likeness"])
        near_duplicates.pair_again(image)
        changes.pixels_changed.send(Image, image=image)
