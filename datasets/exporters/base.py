"""What every exporter is given: a dataset to read, and somewhere to write files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, Protocol, TypeVar

from django.db import connection
from django.utils.text import slugify

from common.chunks import chunks
from common.progress import Progress, no_progress
from datasets.images.files import derivative_name, file_blocks
from datasets.images.pixels import FULL
from datasets.study.sharing import without_contact
from datasets.study.taxonomy import Study
from datasets.subsets import Subset

CHUNK_SIZE = 2000
IMAGES_PER_CHUNK = 100
# Most names, which are their own slugs. Making one costs more than an image's whole entry.
PLAIN_NAME = re.compile(r"(?:.*/)?([A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*)\.\w+")

# How many of each thing was written. "images" and "regions" are checked against the database,
# together with "images_left_out" and "regions_left_out" where a format cannot hold some.
Counts = dict[str, int]

Item = TypeVar("Item")


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Dataset:
    subset: Subset
    study: Study
    with_image_files: bool = True
    # From the apps above this one, such as the answers.
    extra_tables: Sequence[Table] = field(default_factory=tuple)
    progress: Progress = no_progress
    # Only for the operator's own copy.
    with_contact: bool = False
    # Of the whole project, if they have been estimated.
    error_rates: Table | None = None
    # What it holds and how that was made, as Markdown. Only a format that wants it pays for it.
    describe: Callable[[], str] = lambda: ""

    @property
    def written_study(self) -> Study:
        return self.study if self.with_contact else without_contact(self.study)


class Destination(Protocol):
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Write one file; only one is open at a time."""


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    description: str
    write: Callable[[Dataset, Destination], Counts]
    # Whether it writes a picture for each image or region even without the image files.
    always_has_pictures: bool = False
    can_hold_image_files: bool = True
    # Whether its folder is meant to be uploaded as it is.
    is_for_publishing: bool = False
    # Why it leaves something out, for each key of its counts that says so.
    omissions: dict[str, str] = field(default_factory=dict)
    # What else a user must know of an export with these counts, in sentences.
    remarks: Callable[[Counts], list[str]] = lambda counts: []


def reporting(
    items: Iterable[Item], total: int, progress: Progress, done: int = 0
) -> Iterator[Item]:
    """For items so quick that a report of each would cost more than they do."""
    for chunk in chunks(items, CHUNK_SIZE):
        yield from chunk
        done += len(chunk)
        progress(done, total)


def in_split(subset: Subset, split: str) -> Subset:
    return replace(
        subset,
        chosen_images=subset.chosen_images.filter(split=split),
        chosen_regions=subset.chosen_regions.filter(image__split=split),
    )


def file_stem(image_id: int, source_name: str) -> str:
    """Unique by its id, and plain ASCII, so that no file system or tool can confuse two."""
    if plain := PLAIN_NAME.fullmatch(source_name):
        stem = plain[1].lower()
    else:
        stem = slugify(re.sub(r"\W+", "-", PurePosixPath(source_name).stem))
    return f"{image_id:06d}{'_' if stem else ''}{stem[:60]}"


def exported_file_name(image_id: int, source_name: str) -> str:
    return f"images/{file_stem(image_id, source_name)}.jpg"


def write_text(destination: Destination, name: str, text: str) -> None:
    with destination.open(name) as file:
        file.write(text.encode())


def copy_image(sha256: str, destination: Destination, name: str) -> None:
    with destination.open(name) as file:
        file.writelines(file_blocks(derivative_name(sha256, FULL)))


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
