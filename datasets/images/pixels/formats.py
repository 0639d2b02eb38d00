"""Knows a format by its first bytes, whatever the file is called, and who reads it."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common.errors import Refusal
from datasets.images.pixels import bmp, heic, jpeg, jpeg2000, tiff, webp
from datasets.images.pixels.decoded import Reader, read_with_vips, unread_format

HEAD_BYTES = 256
PNG_DEPTH_AT = 24


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes
    suffixes: str
    # Each is tried if the one before could not read the file. With none, it is refused by name.
    readers: tuple[Reader, ...] = ()


def _vips(loader: str, fail_on: str = "warning") -> Reader:
    return partial(read_with_vips, loader=loader, fail_on=fail_on)


# The first that fits is taken.
KNOWN = (
    Format("JPEG", rb"\xff\xd8", ".jpg .jpeg .jpe .jfif", (jpeg.read_plain, jpeg.read_odd)),
    # libpng warns only of chunks that hold no pixels.
    Format("PNG", rb"\x89PNG", ".png", (_vips("pngload", "error"),)),
    Format(
        tiff.CAMERA_RAW,
        rb"II\*\0.{4}CR|IIR[OS]|IIU\0|FUJIFILMCCD|.{4}ftypcrx ",
        ".dng .cr2 .cr3 .nef .arw .orf .raf .rw2",
    ),
    Format("TIFF", rb"II[*+]\0|MM\0[*+]", ".tif .tiff", (tiff.read_plain, tiff.read_any)),
    Format("WebP", rb"RIFF.{4}WEBP", ".webp", (webp.read,)),
    Format("AVIF", rb".{4}ftyp(.{4}){0,8}avi[fs]", ".avif", (_vips("heifload", "error"),)),
    Format("HEIC", rb".{4}ftyp(he[iv][cxms]|m[is]f1)", ".heic .heif .hif", (heic.read,)),
    Format(
        "JPEG 2000",
        rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
        ".jp2 .jpx .jpf .j2k .j2c",
        (jpeg2000.read,),
    ),
    Format("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", ".bmp", (bmp.read,)),
    Format("GIF", rb"GIF8[79]a", ".gif", (_vips("gifload"),)),
    Format("JPEG XL", rb"\xff\x0a|\0\0\0\x0cJXL ", ".jxl"),
    Format("JPEG XR", rb"II\xbc", ".jxr"),
    Format("Photoshop", rb"8BPS", ".psd .psb"),
    Format("GIMP", rb"gimp xcf", ".xcf"),
    Format("OpenEXR", rb"v/1\x01", ".exr"),
    Format("Radiance HDR", rb"#\?R(ADIANCE|GBE)", ""),
    Format("DICOM", rb".{128}DICM", ".dcm"),
    Format("FITS", rb"SIMPLE  =", ".fits"),
    Format("Netpbm", rb"P[1-7]\s", ".pbm .pgm .ppm"),
    Format("Windows icon", rb"\0\0\x01\0", ".ico"),
    Format("SVG", rb"\s*(<[?!].*)?<svg|.*<!DOCTYPE svg", ".svg"),
    Format("PDF", rb"%PDF-", ""),
    Format("video", rb".{4}ftyp", ""),
)
*_others, _last = (known.name for known in KNOWN if known.readers)
FORMATS = f"{', '.join(_others)} or {_last}"
# A file with one of these is either imported, or refused with the reason.
SUFFIXES = {suffix for known in KNOWN for suffix in known.suffixes.split()}


def format_of(head: bytes) -> Format | None:
    return next((known for known in KNOWN if re.match(known.signature, head, re.DOTALL)), None)


def may_need_adjusting(head: bytes) -> bool:
    """Whether it can have 16 bits or extra bands."""
    name = known.name if (known := format_of(head)) else ""
    return name in ("TIFF", "JPEG 2000") or (name == "PNG" and head[PNG_DEPTH_AT:][:1] == b"\x10")


def readers_of(original: Path) -> tuple[Reader, ...]:
    with original.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise Refusal("The file is empty.")
    if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise Refusal("It is a web page, not an image. Download it again.")
    if not (known := format_of(head)):
        raise Refusal(f"It is not a readable {FORMATS} image.")
    if not known.readers:
        raise unread_format(known.name)
    return known.readers


def is_readable_image(path: Path) -> bool:
    """Whether it begins as one does."""
    try:
        return path.is_file() and bool(readers_of(path))
    except (Refusal, OSError):
        return False
