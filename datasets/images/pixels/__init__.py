"""Turns an original into upright sRGB derivatives. Nothing else reads an original's pixels."""

import logging

import pyvips

from datasets.images.pixels.derivatives import FULL, make_full, read_if_plain
from datasets.images.pixels.formats import FORMATS, SUFFIXES, is_readable_image, may_need_adjusting
from datasets.images.pixels.limits import MAX_FILE_BYTES, TOO_LARGE
from datasets.images.pixels.views import SMALL, SMALL_TYPE, THUMBNAIL, make_views

__all__ = [
    "FORMATS",
    "FULL",
    "MAX_FILE_BYTES",
    "SMALL",
    "SMALL_TYPE",
    "SUFFIXES",
    "THUMBNAIL",
    "TOO_LARGE",
    "is_readable_image",
    "make_full",
    "make_views",
    "may_need_adjusting",
    "read_if_plain",
]

# A file is read once, and a cached load would outlive a change to it.
pyvips.cache_set_max(0)
# It complains of each odd tag; the import report names the files that matter.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
