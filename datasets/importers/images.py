"""Stores a source's images, once each, and reports the rest."""

import hashlib
import mimetypes
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import TypeVar

from django.db import transaction

from datasets import changes
from datasets.files import store_image
from datasets.importers.base import ImportReport, SourceFile
from datasets.models import Image, Project, Split
from datasets.pixels import MAX_FILE_BYTES, is_readable_image
from jobs.errors import Refusal
from jobs.progress import Progress

Result = TypeVar("Result")

BATCH_SIZE = 16
MAX_THREADS = 8
# Python's table of types lacks these on some systems.
MORE_IMAGE_SUFFIXES = {".webp", ".avif", ".heic", ".jfif", ".jp2", ".jxl", ".psd", ".dng"}


def default_split(sha256: str) -> Split:
    """80/10/10 by content, so that an image has the same split wherever it is imported."""
    return {0: Split.TEST, 1: Split.VAL}.get(int(sha256[:8], 16) % 10, Split.TRAIN)


def is_image(file: SourceFile) -> bool:
    """Whether it is an image, or is named like one and so deserves a reason if it is not."""
    if PurePosixPath(file.name).suffix.lower() in MORE_IMAGE_SUFFIXES:
        return True
    if media_type := mimetypes.guess_type(file.name)[0]:
        return media_type.startswith("image/")
    with file.open() as path:
        return is_readable_image(path)


class ImageImport:
    def __init__(self, project: Project, splits: Mapping[str, Split], report: ImportReport) -> None:
        self.project = project
        self.splits = splits
        self.report = report
        self.image_ids: dict[str, int] = {}
        self.duplicates: list[str] = []
        self.kept_splits: list[str] = []
        self.namesakes: list[str] = []

    def run(self, files: list[SourceFile], progress: Progress) -> dict[str, int]:
        """Returns the image's id for each name that is now in the project."""
        known = self.project.images.values_list("source_name", "source_stamp", "sha256")
        self.hashes_by_stamp = {(name, stamp): sha256 for name, stamp, sha256 in known if stamp}
        self.earlier_names = {name for name, _, _ in known}
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as self.threads:
            for start in range(0, len(files), BATCH_SIZE):
                progress(start, len(files))
                self._import_batch(files[start : start + BATCH_SIZE])
        progress(len(files), len(files))
        self.report.note("Same bytes as another image, so kept once", self.duplicates)
        self.report.note("Images that keep the split of their first import", self.kept_splits)
        self.report.note(
            "Changed since an earlier import, so both versions are kept", self.namesakes
        )
        return self.image_ids

    def _import_batch(self, files: list[SourceFile]) -> None:
        hashes = self._each(self._hash, files)
        # Files are stored before their row, so any project's row vouches for them.
        stored = Image.objects.filter(sha256__in=hashes.values())
        sizes = {sha256: (w, h) for sha256, w, h in stored.values_list("sha256", "width", "height")}

        def store(file: SourceFile) -> tuple[int, int]:
            with file.open() as path:
                return store_image(path, hashes[file])

        # One file per hash at a time: two threads must not write the same derivatives.
        waiting = [file for file in hashes if hashes[file] not in sizes]
        while waiting:
            turn = list({hashes[file]: file for file in waiting}.values())
            sizes |= {hashes[file]: size for file, size in self._each(store, turn).items()}
            waiting = [file for file in waiting if file not in turn and hashes[file] not in sizes]
        self._record({file: sha256 for file, sha256 in hashes.items() if sha256 in sizes}, sizes)

    def _each(
        self, work: Callable[[SourceFile], Result], files: Iterable[SourceFile]
    ) -> dict[SourceFile, Result]:
        results = {}
        for file, future in [(file, self.threads.submit(work, file)) for file in files]:
            try:
                results[file] = future.result()
            except Refusal as refusal:
                self.report.refuse(file.name, str(refusal))
        return results

    def _hash(self, file: SourceFile) -> str:
        if sha256 := self.hashes_by_stamp.get((file.name, file.stamp)):
            return sha256
        try:
            with file.open() as path:
                if not path.is_file():
                    raise Refusal("It is a broken link, or not a plain file.")
                if path.stat().st_size > MAX_FILE_BYTES:
                    raise Refusal(f"The file is over the limit of {MAX_FILE_BYTES // 2**30} GB.")
                with path.open("rb") as content:
                    return hashlib.file_digest(content, "sha256").hexdigest()
        except OSError as error:
            raise Refusal(f"The file cannot be read ({error.strerror}).") from error

    @transaction.atomic
    def _record(self, hashes: dict[SourceFile, str], sizes: dict[str, tuple[int, int]]) -> None:
        changes.lock_project(self.project)
        present = self.project.images.filter(sha256__in=hashes.values())
        images = {image.sha256: image for image in present}
        added_before = self.report.added
        for file, sha256 in hashes.items():
            if sha256 in images:
                self._count_unchanged(file, images[sha256])
            else:
                images[sha256] = self.project.images.create(
                    sha256=sha256,
                    source_name=file.name,
                    source_stamp=file.stamp,
                    width=sizes[sha256][0],
                    height=sizes[sha256][1],
                    split=self.splits.get(file.name) or default_split(sha256),
                )
                self.report.added += 1
                if file.name in self.earlier_names:
                    self.namesakes.append(file.name)
            self.image_ids[file.name] = images[sha256].pk
        if self.report.added > added_before:
            changes.questions_owed.send(Project, project=self.project)

    def _count_unchanged(self, file: SourceFile, image: Image) -> None:
        self.report.unchanged += 1
        if image.source_name != file.name:
            self.duplicates.append(f"{file.name} = {image.source_name}")
        elif file.stamp and image.source_stamp != file.stamp:
            Image.objects.filter(pk=image.pk).update(source_stamp=file.stamp)
        if self.splits.get(file.name, image.split) != image.split:
            self.kept_splits.append(file.name)
