"""Where files are kept: a folder or a bucket, each with two things that Django's storages lack."""

from collections.abc import Iterator
from typing import Protocol, cast

from django.core.files.storage import default_storage

BLOCK_BYTES = 2**18


class Store(Protocol):
    def names(self) -> Iterator[str]:
        """Of every file."""

    def blocks(self, name: str, part: range | None = None) -> Iterator[bytes]:
        """Those bytes of a file, or all, without fetching the rest. Raises FileNotFoundError."""


store = cast(Store, default_storage)
