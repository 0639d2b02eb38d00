"""Where an image's files live in storage. Names come from the hash of the original."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse

from datasets.likeness import likeness_of
from datasets.pixels import THUMBNAIL, make_derivatives
from datasets.storage import store

# The derivatives that a browser may ask for.
VIEWABLE_PATTERN = (
    r"thumbnail\.jpg|tiles/[0-9]{1,2}/[0-9]{1,3}_[0-9]{1,3}\.jpg|stimuli/[0-9a-f]{32}\.jpg"
)
CACHED = {"Cache-Control": "private, max-age=86400, immutable"}


def original_name(sha256: str) -> str:
    return f"originals/{sha256[:2]}/{sha256}"


def derivative_name(sha256: str, name: str) -> str:
    return f"derivatives/{sha256[:2]}/{sha256}/{name}"


def stimulus_name(sha256: str, key: str) -> str:
    return derivative_name(sha256, f"stimuli/{key}.jpg")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Picture(NamedTuple):
    """What is known of an image from its pixels. The names are those of its fields."""

    sha256: str
    width: int
    height: int
    likeness: str


def store_image(original: Path, sha256: str) -> Picture:
    """Keep the original untouched, with its derivatives."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        picture = Picture(
            sha256, *make_derivatives(original, folder), likeness_of(folder / THUMBNAIL)
        )
        for file in folder.rglob("*.jpg"):
            store_file(file, derivative_name(sha256, file.relative_to(folder).as_posix()))
    store_file(original, original_name(sha256))
    return picture


def store_file(path: Path, name: str) -> None:
    with path.open("rb") as content:
        default_storage.save(name, File(content))


def read_file(name: str) -> bytes:
    return b"".join(store.blocks(name))


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A stored file as a path, for libraries that cannot read from storage."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(store.blocks(name))
        copy.flush()
        yield Path(copy.name)


def derivative_response(sha256: str, name: str) -> HttpResponse:
    """The caller has checked that this person may see the image."""
    try:
        jpeg = read_file(derivative_name(sha256, name))
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(jpeg, "image/jpeg", headers=CACHED)
