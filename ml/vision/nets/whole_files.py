import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_whole(path: Path, *, is_synced: bool = False) -> Iterator[BinaryIO]:
    """The file appears only once it is complete, so a kill or a race leaves no part of one."""
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}.part")
    with unfinished.open("wb") as file:
        yield file
        if is_synced:
            # Or a power cut could keep the new name and lose the contents.
            file.flush()
            os.fsync(file.fileno())
    unfinished.replace(path)
