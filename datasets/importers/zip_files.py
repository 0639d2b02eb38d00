"""Opens a ZIP archive that may be huge, damaged or hostile."""

import struct
import zipfile
from pathlib import Path

from datasets.text_files import WrongEncoding
from jobs.errors import Refusal

MAX_ENTRIES = 500_000
MAX_DIRECTORY_BYTES = 2**27
# Pictures and tables shrink far less than this, unless they are small.
MAX_RATIO, RATIO_FROM_BYTES = 200, 2**26
# The end record, and its longest comment.
TAIL_BYTES = 2**16 + 200
# By signature, ZIP64's first: the layout of its count of entries and its directory's size.
END_RECORDS = {b"PK\x06\x06": "<32xQQ", b"PK\x05\x06": "<10xHI"}


def open_zip(path: Path, name: str, encoding: str = "") -> zipfile.ZipFile:
    """`encoding` is for the names that the archive does not mark as UTF-8."""
    try:
        _check_directory(path, name)
        # macOS and Linux write names in UTF-8 without saying so.
        return zipfile.ZipFile(path, metadata_encoding=encoding or "utf-8")
    except UnicodeError:
        raise WrongEncoding(
            f"The names in {name} are not in {encoding or 'UTF-8'}. Name their encoding, as in "
            "--zip-encoding cp850 (Western European) or --zip-encoding cp949 (Korean).",
            "zip_encoding",
        ) from None
    except (zipfile.BadZipFile, struct.error, NotImplementedError) as error:
        raise Refusal(f"{name} is damaged or cut short. Save or download it again.") from error


def is_bomb(entry: zipfile.ZipInfo) -> bool:
    return entry.file_size > max(RATIO_FROM_BYTES, MAX_RATIO * entry.compress_size)


def _check_directory(path: Path, name: str) -> None:
    """Before zipfile reads all of it into memory."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        tail = file.read()
    for signature, layout in END_RECORDS.items():
        if (at := tail.rfind(signature)) >= 0:
            entries, directory_bytes = struct.unpack_from(layout, tail, at)
            if entries > MAX_ENTRIES or directory_bytes > MAX_DIRECTORY_BYTES:
                raise Refusal(f"{name} has more than {MAX_ENTRIES:,} entries. Split it.")
            return
