"""Where an export goes: a folder, or a ZIP archive."""

import hashlib
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from datasets.exporters.base import Destination

MANIFEST = "impasto-export.json"
# zlib's usual 6 takes over twice as long, to save a sixth.
COMPRESSION = 2


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._made = path, set[str]()

    def open(self, name: str) -> IO[bytes]:
        if (folder := name.rpartition("/")[0]) not in self._made:
            (self.path / folder).mkdir(parents=True, exist_ok=True)
            self._made.add(folder)
        return (self.path / name).open("wb")


class Archive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def open(self, name: str) -> IO[bytes]:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        is_compressed = name.endswith((".jpg", ".png", ".parquet"))
        entry.compress_type = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
        # Python 3.13 first gives it a public name.
        entry._compresslevel = COMPRESSION  # type: ignore[attr-defined]
        entry.external_attr = 0o644 << 16
        return self.archive.open(entry, "w", force_zip64=True)


class Checksummed:
    """Passes files on, and keeps the SHA-256 of each."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.digests: dict[str, str] = {}

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        # It has no name, so nothing is left of it if the process is killed.
        with tempfile.TemporaryFile() as staged:
            # A handle of its own, which the exporter may close.
            with open(staged.fileno(), "wb", closefd=False) as file:
                yield file
            staged.seek(0)
            self.digests[name] = hashlib.file_digest(staged, "sha256").hexdigest()
            staged.seek(0)
            with self.destination.open(name) as file:
                shutil.copyfileobj(staged, file)
