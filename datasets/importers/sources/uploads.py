"""Imports the files that were dropped on the site."""

import uuid
from collections.abc import Iterable
from functools import partial

from django.core.files import File
from django.core.files.storage import default_storage

from datasets.images.files import local_copy
from datasets.importers.base import ImportReport, SourceFile, is_clutter
from datasets.models import Project, Upload


def receive_upload(project: Project, name: str, content: "File[bytes]") -> Upload:
    """The user's name for the file is only ever data; storage gets a name of ours."""
    storage_name = default_storage.save(f"uploads/{uuid.uuid4().hex}", content)
    return project.uploads.create(name=name.lstrip("/"), storage_name=storage_name)


class UploadImporter:
    def __init__(self, uploads: Iterable[Upload]) -> None:
        self.uploads = sorted(uploads, key=lambda upload: upload.name)

    def files(self, report: ImportReport) -> list[SourceFile]:
        return [
            SourceFile(upload.name, partial(local_copy, upload.storage_name))
            for upload in self.uploads
            if not is_clutter(upload.name)
        ]

    def discard(self) -> None:
        for upload in self.uploads:
            upload.delete()
            default_storage.delete(upload.storage_name)
