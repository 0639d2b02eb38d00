"""Puts a backup's files into storage, so that a restore that fails leaves none of them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile, ZipInfo

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from common.errors import Refusal
from common.progress import Progress
from common.scratch import scratch_folder
from datasets.storage import BLOCK_BYTES, store
from impasto.backups import FILES

# A bucket is slow to answer, and a disk and a checksum both let other threads run.
THREADS, FILES_PER_ROUND = 8, 256

Keep = Callable[[], None]


def files_in(archive: ZipFile) -> list[ZipInfo]:
    entries = [e for e in archive.infolist() if e.filename.startswith(FILES) and not e.is_dir()]
    for entry in entries:
        if {"..", ""} & set(entry.filename.split("/")):
            raise Refusal(f"The backup names a file outside its folder: {entry.filename[:100]}")
    return entries


def unpacked(
    archive: ZipFile, entries: Sequence[ZipInfo], progress: Progress
) -> AbstractContextManager[Keep]:
    """The files go again at its end, unless what it gives has been called."""
    unpack = (
        _beside_the_folder if isinstance(default_storage, FileSystemStorage) else _in_the_bucket
    )
    return unpack(archive, entries, progress)


@contextmanager
def _beside_the_folder(
    archive: ZipFile, entries: Sequence[ZipInfo], progress: Progress
) -> Iterator[Keep]:
    folder = Path(default_storage.path("")).resolve()
    with scratch_folder(_on_the_disk_of(folder), ".restoring-") as scratch:

        def extract(entry: ZipInfo) -> None:
            (path := scratch / _name(entry)).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(entry) as source, path.open("wb") as file:
                shutil.copyfileobj(source, file, BLOCK_BYTES)

        _for_each(extract, entries, progress)
        yield lambda: _merge(scratch, folder)


def _on_the_disk_of(folder: Path) -> Path:
    return folder if folder.is_mount() else folder.parent


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _merge(child, target / child.name)
    else:
        shutil.move(source, target)


@contextmanager
def _in_the_bucket(
    archive: ZipFile, entries: Sequence[ZipInfo], progress: Progress
) -> Iterator[Keep]:
    """A bucket cannot rename. It may be the old site's, so what it held before is never deleted."""
    earlier, added = set(store.names()), list[str]()

    def upload(entry: ZipInfo) -> None:
        # The copy has no name, so a kill leaves nothing of it.
        with archive.open(entry) as source, TemporaryFile() as copy:
            shutil.copyfileobj(source, copy, BLOCK_BYTES)
            if (name := default_storage.save(_name(entry), File(copy))) not in earlier:
                added.append(name)

    try:
        _for_each(upload, entries, progress)
        yield added.clear
    finally:
        for name in added:
            default_storage.delete(name)


def _for_each(
    work: Callable[[ZipInfo], None], entries: Sequence[ZipInfo], progress: Progress
) -> None:
    done = 0
    with ThreadPoolExecutor(THREADS) as pool:
        while done < len(entries):
            for _ in pool.map(work, entries[done : done + FILES_PER_ROUND]):
                progress(done := done + 1, len(entries))


def _name(entry: ZipInfo) -> str:
    return entry.filename.removeprefix(FILES)
