"""Imports a folder on this machine, with the folders inside it."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NoReturn

from django.conf import settings

from common.errors import Refusal
from datasets.exporters.destinations import MANIFEST
from datasets.importers.base import ImportReport, SourceFile, is_clutter


class FolderImporter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self, report: ImportReport) -> list[SourceFile]:
        # Our own thumbnails must not come back in, should the home lie inside the folder.
        paths = _walk(self.folder, visited={settings.MEDIA_ROOT.resolve()})
        return sorted(map(self._describe, paths), key=lambda file: file.name)

    def _describe(self, path: Path) -> SourceFile:
        name_bytes = os.fsencode(path.relative_to(self.folder).as_posix())
        name = name_bytes.decode(errors="replace")
        if name.encode() != name_bytes:
            return SourceFile(name, _refuse_name)
        stamp = ""
        if path.is_file():
            status = path.stat()
            stamp = f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"
        return SourceFile(name, lambda: nullcontext(path), stamp)


def _refuse_name() -> NoReturn:
    raise Refusal(
        "Its name is not in UTF-8. Rename it, or import the ZIP that it came from with "
        "--zip-encoding."
    )


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Follows links to folders, each folder once."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if is_clutter(path.name):
            continue
        if not path.is_dir():
            yield path
        elif (path / MANIFEST).exists():
            # An export holds re-encoded copies, which would come in as new images.
            yield path / MANIFEST
        elif path.resolve() not in visited:
            yield from _walk(path, visited)
