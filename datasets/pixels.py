"""Turns an original into upright sRGB derivatives. Nothing else reads an original's pixels."""

import os
from pathlib import Path

import pyvips

from datasets.tiles import TILE_OVERLAP, TILE_SIZE
from jobs.errors import Refusal

FULL = "full.jpg"
THUMBNAIL = "thumbnail.jpg"
THUMBNAIL_SIZE = 720

MAX_FILE_BYTES = 2**31
MAX_PIXELS = 1_000_000_000
MAX_SIDE = 65_000  # JPEG's own limit is 65,500.
TOO_LARGE = f"The file is over the limit of {MAX_FILE_BYTES // 2**30} GB."

FORMATS = "JPEG, PNG, TIFF, WebP, AVIF or GIF"
LOADERS = ("jpegload", "pngload", "tiffload", "webpload", "heifload", "gifload")

# A file is read once, and a cached load would outlive a change to it.
pyvips.cache_set_max(0)


def make_derivatives(original: Path, folder: Path) -> tuple[int, int]:
    """Write the full-size image, its thumbnail and `tiles/` into `folder`; return (w, h)."""
    header = _read_header(original)
    full = folder / FULL
    # Turning needs the whole image at hand; libvips keeps a large one on disk.
    access = "random" if _orientation(header) > 1 else "sequential"
    try:
        image = _open(original, access=access, fail_on="truncated")
        upright = _to_srgb(image.autorot())
        upright.jpegsave(str(full), Q=95, subsample_mode="off", keep="none")
    except pyvips.Error as error:
        cause = (error.detail or error.message).strip().splitlines()[0].rpartition(": ")[2]
        raise Refusal(f"The image is damaged or cut short ({cause}).") from error

    thumbnail = pyvips.Image.thumbnail(str(full), THUMBNAIL_SIZE, size="down")
    thumbnail.jpegsave(str(folder / THUMBNAIL), Q=82, keep="none")
    pyvips.Image.new_from_file(str(full), access="sequential").dzsave(
        str(folder / "pyramid"),
        tile_size=TILE_SIZE,
        overlap=TILE_OVERLAP,
        depth="onetile",
        suffix=".jpg[Q=88,keep=none]",
    )
    (folder / "pyramid_files").rename(folder / "tiles")
    return upright.width, upright.height


def is_readable_image(path: Path) -> bool:
    try:
        return path.is_file() and _read_header(path) is not None
    except (Refusal, OSError):
        return False


def _open(original: Path, **options: str) -> pyvips.Image:
    # Through a source, or libvips would read brackets in the file's name as options.
    source = pyvips.Source.new_from_file(os.fsencode(original))
    return pyvips.Image.new_from_source(source, "", **options)


def _read_header(original: Path) -> pyvips.Image:
    if original.stat().st_size == 0:
        raise Refusal("The file is empty.")
    unknown = Refusal(f"It is not a readable {FORMATS} image.")
    try:
        header = _open(original)
    except pyvips.Error as error:
        with original.open("rb") as file:
            if file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                raise Refusal("It is a web page, not an image. Download it again.") from error
        raise unknown from error
    if header.get("vips-loader").removesuffix("_source") not in LOADERS:
        raise unknown
    if header.format not in ("uchar", "ushort"):
        raise Refusal("Its pixels have no standard range of brightness. Save it as 8 or 16 bits.")
    if header.width * header.height > MAX_PIXELS or max(header.width, header.height) > MAX_SIDE:
        raise Refusal(
            f"It is {header.width}×{header.height}; the limits are {MAX_SIDE:,} pixels a side "
            f"and {MAX_PIXELS // 10**6:,} megapixels."
        )
    return header


def _orientation(image: pyvips.Image) -> int:
    return int(image.get("orientation")) if image.get_typeof("orientation") else 1


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
    if image.get_typeof("icc-profile-data"):
        image = image.icc_transform("srgb", embedded=True)
    image = image.colourspace("srgb")
    return image.flatten(background=255) if image.hasalpha() else image
