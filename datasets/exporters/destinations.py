"""Where an export goes: a folder, or a ZIP archive."""

import json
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
# Lists the files that exports have written into a folder.
LEDGER = ".impasto-files.json"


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
def staged_folder(target: Path, owner: str) -> Iterator[Folder]:
    """Files reach `target` only once all are written, and replace only what exports put there.

    An earlier export of the same `owner` may stay beside this one; another owner's is removed.
    """
    if target.exists() and not target.is_dir():
        raise Refusal(f"{target} is a file. Give --out a folder.")
    target.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".exporting-", dir=target))
    try:
        yield Folder(staging)
        _move_into_place(staging, target, owner)
    finally:
        shutil.rmtree(staging)


def _move_into_place(staging: Path, target: Path, owner: str) -> None:
    ledger = target / LEDGER
    earlier = json.loads(ledger.read_text()) if ledger.exists() else {"owner": owner, "files": []}
    ours = set(earlier["files"])
    names = {file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file()}
    for name in sorted(names - ours):
        if (target / name).exists():
            raise Refusal(
                f"{target / name} is not from an export, so it was kept. Choose another folder."
            )

    if earlier["owner"] != owner:
        for file in list(target.rglob("*")):
            if file.relative_to(target).as_posix() in ours:
                file.unlink()
        ours = set()
    ledger.write_text(json.dumps({"owner": owner, "files": sorted(ours | names)}))
    for name in names:
        (target / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(target / name)
