"""Imports what lies under a prefix of an S3 bucket, with the credentials that boto3 finds."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from common.errors import Refusal
from common.outages import is_outage
from datasets.images.pixels import MAX_FILE_BYTES, TOO_LARGE
from datasets.importers.base import ImportReport, SourceFile, is_clutter
from datasets.storage.s3 import PORTABLE


class S3Importer:
    def __init__(self, address: str) -> None:
        self.address = address
        self.bucket, _, prefix = address.removeprefix("s3://").partition("/")
        # A prefix is a folder: "paintings" must not take in "paintings-old".
        self.prefix = f"{prefix.rstrip('/')}/" if prefix else ""
        with self._refusing():
            session = boto3.Session()
            # With no credentials, a public bucket can still be read.
            signature = None if session.get_credentials() else UNSIGNED
            config = Config(signature_version=signature, connect_timeout=10)
            self.client = session.client("s3", config=PORTABLE.merge(config))

    def files(self, report: ImportReport) -> Iterator[SourceFile]:
        pages = self.client.get_paginator("list_objects_v2")
        with self._refusing():
            for page in pages.paginate(Bucket=self.bucket, Prefix=self.prefix):
                for entry in page.get("Contents", ()):
                    name = entry["Key"].removeprefix(self.prefix)
                    if not name or name.endswith("/") or is_clutter(name):
                        continue
                    if entry["Size"] > MAX_FILE_BYTES:
                        report.refuse(name, TOO_LARGE)
                    else:
                        opener = partial(self._downloaded, entry["Key"])
                        yield SourceFile(name, opener, f"s3:{entry['ETag'][:70]}", is_remote=True)

    @contextmanager
    def _downloaded(self, key: str) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile() as copy:
            with self._refusing():
                shutil.copyfileobj(
                    self.client.get_object(Bucket=self.bucket, Key=key)["Body"], copy
                )
            copy.flush()
            yield Path(copy.name)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            if is_outage(error):
                raise
            cause = " ".join(str(error).split())
            raise Refusal(f"{self.address} cannot be read: {cause}") from error
