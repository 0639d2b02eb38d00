"""Where an export goes: a folder, or a ZIP archive."""

import hashlib
import json
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from datasets.exporters.base import Destination
from datasets.scratch import scratch_folder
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
        is_compressed = name.endswith((".jpg", ".png"))
        entry.compress_type = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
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


@contextmanager
def staged_folder(
    target: Path, *, owner: str, layout: str, takes_over: bool = False
) -> Iterator[Folder]:
    """Files reach `target` only once all are written, and replace only what exports put there.

    The last export of this `layout` goes. Another `owner`'s goes only with `takes_over`.
    """
    if target.exists() and not target.is_dir():
        raise Refusal(f"{target} is a file. Give --out a folder.")
    if not takes_over and (other := _ledger_of(target)["owner"]) not in ("", owner):
        raise Refusal(f"{target} holds files from the project {other}. Choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target, ".exporting-") as staging:
        yield Folder(staging)
        _move_into_place(staging, target, owner, layout)


def _move_into_place(staging: Path, target: Path, owner: str, layout: str) -> None:
    earlier = _ledger_of(target)
    ours = set(chain(*earlier["files"].values()))
    names = set(_files_in(staging))
    for name in sorted(names - ours):
        if (target / name).exists():
            raise Refusal(
                f"{target / name} is not from an export, so it was kept. Choose another folder."
            )

    files = (earlier["files"] if earlier["owner"] == owner else {}) | {layout: sorted(names)}
    # Only those found in the folder: the ledger is not trusted to name paths.
    for name in (ours - set(chain(*files.values()))) & set(_files_in(target)):
        _remove(target, name)
    (target / LEDGER).write_text(json.dumps({"owner": owner, "files": files}))
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(target / name)


def _ledger_of(target: Path) -> Any:
    ledger = target / LEDGER
    return json.loads(ledger.read_text()) if ledger.exists() else {"owner": "", "files": {}}


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]


def _remove(target: Path, name: str) -> None:
    """With the folders that it leaves empty, which a reader of crops would take for classes."""
    (target / name).unlink()
    for folder in Path(name).parents[:-1]:
        if any((target / folder).iterdir()):
            return
        (target / folder).rmdir()
