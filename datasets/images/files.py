"""Where an image's files live in storage. Names come from the hash of the original."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyvips
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from filelock import FileLock

from common.errors import Refusal
from datasets.images.likeness import likeness_of
from datasets.images.pixels import FULL, THUMBNAIL, make_full, make_small, make_views
from datasets.images.pixels import SMALL as SMALL
from datasets.images.pixels import SMALL_TYPE as SMALL_TYPE
from datasets.images.tiles import tile_names
from datasets.storage import store

# The derivatives that a browser may ask for.
VIEWABLE_PATTERN = (
    r"small\.webp|thumbnail\.jpg|tiles/[0-9]{1,2}/[0-9]{1,3}_[0-9]{1,3}\.jpg"
    r"|stimuli/[0-9a-f]{32}\.jpg"
)
CACHED_SECONDS = 86_400
CACHED = {"Cache-Control": f"private, max-age={CACHED_SECONDS}, immutable"}
REMAKEABLE = re.compile(r"derivatives/\w+/(\w+)/(full\.jpg|small\.webp|thumbnail\.jpg|tiles/.+)")
HEAD_BYTES = 2048


def original_name(sha256: str) -> str:
    return f"originals/{sha256[:2]}/{sha256}"


def models_cache() -> Path:
    """For what models have read from images' pixels, on this machine."""
    return settings.IMPASTO_HOME / "cache"


def forget_cached(sha256: str) -> None:
    for kind in ("context", "features"):
        for cached in (models_cache() / kind).glob(f"*/{sha256[:2]}/{sha256}.*"):
            cached.unlink(missing_ok=True)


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


class PictureLost(Refusal, FileNotFoundError):
    """A derivative is missing, and cannot be made again."""


def store_image(original: Path, sha256: str) -> tuple[Picture, tuple[str, ...]]:
    """Keep the original untouched, with its derivatives. Also returns `make_full`'s notes."""
    with derived(original, sha256) as (folder, picture, notes):
        store_derivatives(folder, sha256)
    store_file(original, original_name(sha256))
    return picture, notes


@contextmanager
def derived(original: Path, sha256: str) -> Iterator[tuple[Path, Picture, tuple[str, ...]]]:
    """A scratch folder that holds its derivatives."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size_wh, notes = make_full(original, folder)
        make_views(folder)
        yield folder, Picture(sha256, *size_wh, likeness_of(folder / THUMBNAIL)), notes


def view_names(size_wh: tuple[int, int]) -> set[str]:
    """The derivatives that are made from the full-size one."""
    return {THUMBNAIL, *tile_names(size_wh)}


def store_derivatives(folder: Path, sha256: str) -> None:
    for file in (folder / SMALL, *folder.rglob("*.jpg")):
        store_file(file, derivative_name(sha256, file.relative_to(folder).as_posix()))


def store_file(path: Path, name: str) -> None:
    with path.open("rb") as content:
        default_storage.save(name, File(content))


def file_blocks(name: str) -> Iterator[bytes]:
    """A lost derivative is made again first. Raises FileNotFoundError."""
    blocks = store.blocks(name)
    if derivative := REMAKEABLE.fullmatch(name):
        if first := _first(blocks):
            return chain([first], blocks)
        _make_again(*derivative.groups())
        return store.blocks(name)
    return blocks


def read_file(name: str) -> bytes:
    return b"".join(file_blocks(name))


def small_picture(sha256: str) -> bytes:
    """For grids, of the type SMALL_TYPE. Raises FileNotFoundError."""
    return read_file(derivative_name(sha256, SMALL))


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A stored file as a path, for libraries that cannot read from storage."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(file_blocks(name))
        copy.flush()
        yield Path(copy.name)


def head_of(name: str) -> bytes:
    """Enough of a stored file to tell its format, or a derivative's size. Empty if it is lost."""
    return _first(store.blocks(name, range(HEAD_BYTES)))


def make_lost_derivatives(sha256: str) -> None:
    """Raises PictureLost."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            if head_of(derivative_name(sha256, FULL)):
                with (folder / FULL).open("wb") as full:
                    full.writelines(store.blocks(derivative_name(sha256, FULL)))
            else:
                with local_copy(original_name(sha256)) as original:
                    make_full(original, folder)
        except (FileNotFoundError, Refusal) as error:
            raise PictureLost(
                f"The picture {sha256[:12]} is lost, and its original is missing or unreadable. "
                "`impasto doctor` names it."
            ) from error
        make_views(folder)
        store_derivatives(folder, sha256)


def _make_again(sha256: str, name: str) -> None:
    # A page asks for many tiles at once, and the first makes them all.
    with FileLock(Path(settings.IMPASTO_HOME, "cache", "locks", sha256[:2])):
        if head_of(derivative_name(sha256, name)):
            return
        if name == SMALL and head_of(derivative_name(sha256, FULL)):
            # Earlier versions made none, and the other views are as they should be.
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, FULL).write_bytes(read_file(derivative_name(sha256, FULL)))
                make_small(Path(scratch))
                store_file(Path(scratch, SMALL), derivative_name(sha256, SMALL))
            return
        full = head_of(derivative_name(sha256, FULL))
        if full and name not in view_names(_size_wh(full)):
            raise FileNotFoundError(name)
        make_lost_derivatives(sha256)


def _first(blocks: Iterator[bytes]) -> bytes:
    """A power cut can leave a file empty, which is as good as lost."""
    try:
        return next(blocks, b"")
    except FileNotFoundError:
        return b""


def _size_wh(full: bytes) -> tuple[int, int]:
    header = pyvips.Image.jpegload_buffer(full)
    return header.width, header.height


def derivative_response(sha256: str, name: str) -> HttpResponse:
    """The caller has checked that this person may see the image."""
    try:
        content = read_file(derivative_name(sha256, name))
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(content, SMALL_TYPE if name == SMALL else "image/jpeg", headers=CACHED)
