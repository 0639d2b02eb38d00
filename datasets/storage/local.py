import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from datasets.storage import BLOCK_BYTES


class LocalStorage(FileSystemStorage):
    def _save(self, name: str, content: "File[bytes]") -> str:
        """In one step, since a file may be written again while another process reads it."""
        unfinished = super()._save(f"{name}.{uuid.uuid4().hex}.part", content)  # type: ignore[misc]
        Path(self.path(unfinished)).replace(self.path(name))
        return name

    def names(self) -> Iterator[str]:
        root = Path(self.location)
        return (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())

    def blocks(self, name: str, part: range | None = None) -> Iterator[bytes]:
        with open(self.path(name), "rb") as file:  # noqa: PTH123  A Path takes as long to make.
            part = range(os.fstat(file.fileno()).st_size) if part is None else part
            file.seek(part.start)
            for start in part[::BLOCK_BYTES]:
                yield file.read(min(BLOCK_BYTES, part.stop - start))
