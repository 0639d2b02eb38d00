"""What is refused from its header, before any of it is decoded."""

from common.errors import Refusal

MAX_FILE_BYTES = 2**31
MAX_PIXELS = 1_000_000_000
# For formats whose decoders hold the whole picture in memory.
MAX_PIXELS_AT_ONCE = 250_000_000
MAX_SIDE = 65_000  # JPEG's own limit is 65,500.
# Bands beyond these count against the limit on pixels.
USUAL_BANDS = 4

TOO_LARGE = f"The file is over the limit of {MAX_FILE_BYTES // 2**30} GB."
NO_STANDARD_RANGE = "Its pixels have no standard range of brightness. Save it as 8 or 16 bits."


def check_size(width: int, height: int, bands: int = 1, *, most_pixels: int = MAX_PIXELS) -> None:
    if max(width, height) > MAX_SIDE or width * height * max(1, bands / USUAL_BANDS) > most_pixels:
        in_bands = f" in {bands:,} bands" if bands > USUAL_BANDS else ""
        raise Refusal(
            f"It is {width}×{height}{in_bands}; the limits for its format are {MAX_SIDE:,} pixels "
            f"a side and {most_pixels // 10**6:,} megapixels."
        )
