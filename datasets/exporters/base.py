"""What every exporter is given: a dataset to read, and somewhere to write files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any, Protocol

from django.db import connection
from django.db.models import QuerySet
from django.utils.text import slugify

from datasets.models import Image, Presence, Project, Region
from datasets.models.labels import VOUCHED_FOR
from datasets.study.taxonomy import Study
from jobs.progress import Progress, no_progress

CHUNK_SIZE = 2000


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Dataset:
    project: Project
    study: Study
    with_image_files: bool = True
    # From the apps above this one, such as the answers.
    extra_tables: Sequence[Table] = field(default_factory=tuple)
    progress: Progress = no_progress

    def images(self) -> QuerySet[Image]:
        return self.project.images.order_by("id")

    def presences(self) -> QuerySet[Presence]:
        known = Presence.objects.filter(image__project=self.project, material__retired=False)
        return known.order_by("image_id", "material_id")

    def regions(self) -> QuerySet[Region]:
        return Region.objects.filter(project=self.project).exportable().order_by("id")

    def regions_by_people(self) -> QuerySet[Region]:
        return self.regions().filter(VOUCHED_FOR)


class Destination(Protocol):
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Write one file; only one is open at a time."""


# Returns how many of each thing it wrote. "images" and "regions" are checked by the caller.
Exporter = Callable[[Dataset, Destination], dict[str, int]]


def exported_file_name(image_id: int, source_name: str) -> str:
    """Unique by its id, and plain ASCII, so that no file system or tool can confuse two."""
    stem = slugify(re.sub(r"\W+", "-", PurePosixPath(source_name).stem))[:60]
    return f"images/{image_id:06d}{'_' if stem else ''}{stem}.jpg"


@contextmanager
def snapshot() -> Iterator[None]:
    """Read one moment of the database while people go on answering.

    Not `atomic`, which on SQLite would hold the write lock throughout.
    """
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        on_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if on_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
