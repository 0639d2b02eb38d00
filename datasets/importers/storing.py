"""Reads a source's files and stores their pixels, several at a time. It uses no database."""

import os
import tempfile
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from common.errors import Refusal
from datasets.images.files import (
    Picture,
    file_sha256,
    head_of,
    original_name,
    store_file,
    store_image,
)
from datasets.images.pixels import MAX_FILE_BYTES, TOO_LARGE, make_full, may_need_adjusting
from datasets.importers.base import SourceFile

CORES = min(os.cpu_count() or 1, 8)
DOWNLOADS = 8
AHEAD = 64
PATIENCE_SECONDS = 0.5

Outcome = tuple[SourceFile, Picture | Refusal]


class Storer:
    def __init__(
        self, stored: Iterable[Picture], hashes_by_stamp: Mapping[tuple[str, str], str]
    ) -> None:
        self.pictures = {picture.sha256: picture for picture in stored}
        self.hashes_by_stamp = hashes_by_stamp
        # By hash, for each file that was read: the report's headings under which it belongs.
        self.notes: dict[str, tuple[str, ...]] = {}
        # Names by hash of those that were stored before, perhaps by a version that misread them.
        self.to_check: dict[str, str] = {}
        self.cores, self.lock = threading.Semaphore(CORES), threading.Lock()
        self.turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def known(self, file: SourceFile) -> Picture | None:
        """If it was imported before and has not changed, so that it need not be read."""
        return self.pictures.get(self.hashes_by_stamp.get((file.name, file.stamp), ""))

    def outcomes(
        self, files: Sequence[SourceFile], stop: Callable[[], None]
    ) -> Generator[Outcome | None, None, None]:
        """In the files' order, with a None whenever the next keeps it waiting.

        `stop` is called at the end, however that comes, to end the downloads that are under way.
        """
        is_remote = any(file.is_remote for file in files)
        threads = ThreadPoolExecutor(CORES + DOWNLOADS * is_remote)
        started: deque[tuple[SourceFile, Picture | Future[Picture | Refusal]]] = deque()
        try:
            for number, file in enumerate(files, start=1):
                started.append((file, self.known(file) or threads.submit(self._store, file)))
                while len(started) > (AHEAD if number < len(files) else 0):
                    first, work = started[0]
                    if isinstance(work, Future) and wait([work], PATIENCE_SECONDS).not_done:
                        yield None
                    else:
                        started.popleft()
                        yield first, work.result() if isinstance(work, Future) else work
        finally:
            stop()
            threads.shutdown(cancel_futures=True)

    def _store(self, file: SourceFile) -> Picture | Refusal:
        """A fault in storing, such as a full disk, is not this file's: it ends the import."""
        try:
            with file.open() as path, self.cores:
                sha256 = _hash(path)
                with self.lock:
                    turn = self.turns[sha256]
                # Two threads must not write the same derivatives.
                with turn:
                    if sha256 not in self.pictures:
                        self.pictures[sha256], self.notes[sha256] = store_image(path, sha256)
                    elif sha256 not in self.notes:
                        self.notes[sha256] = self._store_again(file, path, sha256)
                return self.pictures[sha256]
        except Refusal as refusal:
            return refusal

    def _store_again(self, file: SourceFile, path: Path, sha256: str) -> tuple[str, ...]:
        """Its derivatives stay, since other rows rest on them. Returns its notes."""
        if not (head := head_of(name := original_name(sha256))):
            store_file(path, name)
        if not may_need_adjusting(head or head_of(name)):
            return ()
        with tempfile.TemporaryDirectory() as scratch:
            _, notes = make_full(path, Path(scratch))
        self.to_check[sha256] = file.name
        return notes


def _hash(path: Path) -> str:
    try:
        if not path.is_file():
            raise Refusal("It is a broken link, or not a plain file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Refusal(TOO_LARGE)
        return file_sha256(path)
    except OSError as error:
        raise Refusal(f"The file cannot be read ({error.strerror}).") from error
