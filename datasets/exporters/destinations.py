"""Where an export goes: a folder, or a ZIP archive."""

import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from jobs.errors import Refusal

MANIFEST = "impasto-export.json"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def open(self, name: str) -> IO[bytes]:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        return (self.path / name).open("wb")


class Archive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def open(self, name: str) -> IO[bytes]:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.compress_type = zipfile.ZIP_STORED if name.endswith(".jpg") else zipfile.ZIP_DEFLATED
        entry.external_attr = 0o644 << 16
        return self.archive.open(entry, "w", force_zip64=True)


@contextmanager
def staged_folder(target: Path) -> Iterator[Folder]:
    """Files reach `target` only once all are written, and replace only an earlier export's."""
    if target.exists() and not target.is_dir():
        raise Refusal(f"{target} is a file. Give --out a folder.")
    target.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".exporting-", dir=target))
    try:
        yield Folder(staging)
        moves = {f: target / f.relative_to(staging) for f in staging.rglob("*") if f.is_file()}
        clash = next((path for path in moves.values() if path.exists()), None)
        if clash and not (target / MANIFEST).exists():
            raise Refusal(f"{clash} is not from an export, so it was kept. Choose another folder.")
        for file, path in moves.items():
            path.parent.mkdir(exist_ok=True)
            file.replace(path)
    finally:
        shutil.rmtree(staging)
