"""Impasto's exports rename the images and leave out their metadata. This undoes both."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from datasets.exporters.base import file_stem
from datasets.images.files import (
    derivative_name,
    earlier_full,
    local_copy,
    original_name,
    read_file,
)
from datasets.images.pixels import FULL
from datasets.importers.annotations.listing import stem_of
from datasets.importers.annotations.placing import Labels
from datasets.importers.base import SourceFile
from datasets.importers.known_images import StoredImage


def exported_names(stored: Sequence[StoredImage]) -> Iterator[tuple[str, StoredImage]]:
    """What a model that was run on an export calls them, less the extension."""
    return ((file_stem(image.id, image.name), image) for image in stored)


def as_imported(
    files: Sequence[SourceFile], labels: Labels | None, stored: Sequence[StoredImage]
) -> list[SourceFile]:
    """A copy of an image that is here becomes that image. Another gets back its source name."""
    by_stem, meant = dict(exported_names(stored)), {}
    for file in files:
        if (image := by_stem.get(stem_of(file.name))) and _is_copy(file, image):
            original = partial(local_copy, original_name(image.sha256))
            meant[file] = replace(file, name=image.name, open=original, stamp="")
        elif labels and (name := _source_name(file, labels)):
            meant[file] = replace(file, name=name)
    if labels and meant:
        labels.keep({file: meant.get(file, file) for file in files})
    return [meant.get(file, file) for file in files]


def _is_copy(file: SourceFile, image: StoredImage) -> bool:
    """Its name is not enough: another site gives the same ids."""
    with suppress(FileNotFoundError):
        found = file.sha256()
        return any(found == hashlib.sha256(jpeg).hexdigest() for jpeg in _as_exported(image.sha256))
    return False


def _as_exported(sha256: str) -> Iterator[bytes]:
    yield read_file(derivative_name(sha256, FULL))
    yield earlier_full(sha256)


def _source_name(file: SourceFile, labels: Labels) -> str:
    names = (it.listed.source_name for it in labels.placed.get(file, ()) if it.part.is_ours)
    return next((name for name in names if "\0" not in name), "")
