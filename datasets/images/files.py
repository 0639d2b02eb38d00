"""Where an image's files live in storage. Names come from the hash of the original.

Read derivatives through this module: some are not stored, since the original holds them already.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from filelock import FileLock

from common.errors import Refusal
from datasets.images import tiles
from datasets.images.likeness import likeness_of
from datasets.images.pixels import (
    FULL,
    THUMBNAIL,
    make_full,
    make_views,
    plain_jpeg,
    read_if_plain,
    views,
)
from datasets.images.pixels import SMALL as SMALL
from datasets.images.pixels import SMALL_TYPE as SMALL_TYPE
from datasets.storage import store

# The derivatives that a browser may ask for.
VIEWABLE_PATTERN = (
    r"small\.webp|thumbnail\.jpg|tiles/whole\.jpg|tiles/[0-9]{1,2}/[0-9]{1,3}_[0-9]{1,3}\.jpg"
    r"|stimuli/[0-9a-f]{32}\.jpg"
)
CACHED_SECONDS = 86_400
CACHED = {"Cache-Control": f"private, max-age={CACHED_SECONDS}, immutable"}
REMAKEABLE = re.compile(r"derivatives/\w+/(\w+)/(full\.jpg|small\.webp|thumbnail\.jpg|tiles/.+)")
# Earlier versions did not make these, so each is made on first demand, without the others.
MADE_ALONE = {SMALL: views.make_small, tiles.WHOLE: views.make_whole}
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
    """A scratch folder that holds those of its derivatives that are stored."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size_wh, notes = make_full(original, folder)
        make_views(folder)
        if read_if_plain(original):
            (folder / FULL).unlink()
        yield folder, Picture(sha256, *size_wh, likeness_of(folder / THUMBNAIL)), notes


def view_names(size_wh: tuple[int, int]) -> set[str]:
    """The views that every version has stored."""
    return {THUMBNAIL, *(() if tiles.is_whole(size_wh) else tiles.all_tiles(size_wh))}


def store_derivatives(folder: Path, sha256: str) -> None:
    for file in chain(folder.glob(SMALL), folder.rglob("*.jpg")):
        store_file(file, derivative_name(sha256, file.relative_to(folder).as_posix()))


def store_file(path: Path, name: str) -> None:
    with path.open("rb") as content:
        default_storage.save(name, File(content))


def file_blocks(name: str) -> Iterator[bytes]:
    """A lost derivative is made again first. Raises FileNotFoundError."""
    if not (derivative := REMAKEABLE.fullmatch(name)):
        return store.blocks(name)
    sha256, view = derivative.groups()
    # Even where an earlier version stored a copy, or exports would change when that was lost.
    if view == FULL and (plain := _plain_original(sha256)):
        return iter([plain])
    if first := _first(blocks := store.blocks(name)):
        return chain([first], blocks)
    if view.startswith("tiles/") and (unstored := _unstored_tile(sha256, view)):
        return iter([unstored])
    # A page asks for many tiles at once, and the first makes them all.
    with FileLock(Path(settings.IMPASTO_HOME, "cache", "locks", sha256[:2])):
        if not head_of(name):
            make_lost_derivatives(sha256, MADE_ALONE.get(view, make_views))
    return store.blocks(name)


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


def earlier_full(sha256: str) -> bytes:
    """What exports held when every original was encoded anew. Raises FileNotFoundError."""
    with suppress(FileNotFoundError):
        return b"".join(store.blocks(derivative_name(sha256, FULL)))
    with tempfile.TemporaryDirectory() as scratch:
        _make_full_again(sha256, Path(scratch), may_copy=False)
        return Path(scratch, FULL).read_bytes()


def make_lost_derivatives(sha256: str, make: Callable[[Path], None] = make_views) -> None:
    """Raises PictureLost."""
    with tempfile.TemporaryDirectory() as scratch:
        full, stored = Path(scratch, FULL), derivative_name(sha256, FULL)
        if plain := _plain_original(sha256):
            full.write_bytes(plain)
        elif head_of(stored):
            with full.open("wb") as file:
                file.writelines(store.blocks(stored))
        else:
            _make_full_again(sha256, full.parent)
            store_file(full, stored)
        make(full.parent)
        full.unlink()
        store_derivatives(full.parent, sha256)


def _make_full_again(sha256: str, folder: Path, *, may_copy: bool = True) -> None:
    try:
        with local_copy(original_name(sha256)) as original:
            make_full(original, folder, may_copy=may_copy)
    except (FileNotFoundError, Refusal) as error:
        raise PictureLost(
            f"The picture {sha256[:12]} is lost, and its original is missing or unreadable. "
            "`impasto doctor` names it."
        ) from error


def _plain_original(sha256: str) -> bytes | None:
    with suppress(FileNotFoundError):
        return plain_jpeg.without_metadata(store.blocks(original_name(sha256)))
    return None


def _unstored_tile(sha256: str, name: str) -> bytes | None:
    """None if it belongs in storage. Raises FileNotFoundError if the picture has no such tile."""
    blocks = file_blocks(derivative_name(sha256, FULL))
    size_wh = views.size_of(first := next(blocks))
    is_whole = tiles.is_whole(size_wh)
    if is_whole and name == tiles.WHOLE:
        return full if views.is_light(full := first + b"".join(blocks)) else None
    if not (tile := tiles.all_tiles(size_wh).get(name)):
        raise FileNotFoundError(name)
    return views.cut_tile(first + b"".join(blocks), tile) if is_whole else None


def _first(blocks: Iterator[bytes]) -> bytes:
    """A power cut can leave a file empty, which is as good as lost."""
    try:
        return next(blocks, b"")
    except FileNotFoundError:
        return b""


def derivative_response(sha256: str, name: str) -> HttpResponse:
    """The caller has checked that this person may see the image."""
    try:
        content = read_file(derivative_name(sha256, name))
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(content, SMALL_TYPE if name == SMALL else "image/jpeg", headers=CACHED)
