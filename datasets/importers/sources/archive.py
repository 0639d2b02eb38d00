"""Imports a ZIP archive. Entries go to files with names of ours, so no path can leave a folder."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath

from common.errors import Refusal
from datasets.images.pixels import MAX_FILE_BYTES, TOO_LARGE
from datasets.importers import zip_files
from datasets.importers.base import ImportReport, SourceFile, is_clutter

MAX_UNPACKED_BYTES = 2**40
# zipfile unpacks the others a whole block at a time, however large that turns out.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
ENCRYPTED = 1
DAMAGED = "It is damaged inside the archive."


class ArchiveImporter:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self.archive = archive
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refusal(
                f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 2**40} TB. Split it."
            )

    def files(self, report: ImportReport) -> list[SourceFile]:
        files: dict[str, SourceFile] = {}
        for entry in self.archive.infolist():
            # As Windows reads it: that takes both kinds of slash, and knows drives.
            path = PureWindowsPath(entry.filename)
            name = path.as_posix()
            if path.anchor or ".." in path.parts:
                report.refuse(entry.filename, "Its path leads out of the archive.")
            elif entry.filename.endswith(("/", "\\")) or is_clutter(name):
                continue
            elif problem := _problem(entry):
                report.refuse(name, problem)
            elif name in files:
                report.refuse(name, "An earlier entry of the archive has the same name.")
            else:
                stamp = f"zip:{entry.CRC}:{entry.file_size}"
                files[name] = SourceFile(name, partial(self._unpacked, entry), stamp)
        return [files[name] for name in sorted(files)]

    @contextmanager
    def _unpacked(self, entry: zipfile.ZipInfo) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile() as copy:
            try:
                with self.archive.open(entry) as packed:
                    shutil.copyfileobj(packed, copy)
            except (*zip_files.DAMAGE, UnicodeError, NotImplementedError) as error:
                raise Refusal(DAMAGED) from error
            copy.flush()
            yield Path(copy.name)


def _problem(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & ENCRYPTED:
        return "It has a password. Unpack the archive, and import the folder."
    if entry.compress_type not in METHODS:
        return "It is not packed with Deflate. Unpack the archive, and import the folder."
    if entry.header_offset < 0:
        return DAMAGED
    if entry.file_size > MAX_FILE_BYTES:
        return TOO_LARGE
    if zip_files.is_bomb(entry):
        return f"It unpacks to over {zip_files.MAX_RATIO} times its size, which is the limit."
    return ""
