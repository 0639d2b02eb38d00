from collections.abc import Iterator
from contextlib import closing
from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage

from datasets.storage import BLOCK_BYTES

# By default boto3 adds checksums that many providers other than Amazon refuse.
PORTABLE = Config(
    request_checksum_calculation="when_required", response_checksum_validation="when_required"
)


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=PORTABLE, **options)

    def names(self) -> Iterator[str]:
        prefix = self._key("")
        return (
            found.key.removeprefix(prefix)
            for found in self.bucket.objects.filter(Prefix=prefix)
            if not found.key.endswith("/")
        )

    def blocks(self, name: str, part: range | None = None) -> Iterator[bytes]:
        """`open` would first download all of it, and a release can be many gigabytes."""
        wanted = {"Range": f"bytes={part[0]}-{part[-1]}"} if part else {}
        try:
            body = self.bucket.Object(self._key(name)).get(**wanted)["Body"]
        except self.bucket.meta.client.exceptions.NoSuchKey:
            raise FileNotFoundError(name) from None
        with closing(body):
            yield from body.iter_chunks(BLOCK_BYTES)

    def _key(self, name: str) -> str:
        return f"{self.location}/{name}" if self.location else name
