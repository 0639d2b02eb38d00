"""Opens a ZIP archive that may be huge, damaged or hostile."""

import struct
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path

from common.errors import Refusal
from common.text_files import WrongEncoding

MAX_ENTRIES = 500_000
MAX_DIRECTORY_BYTES = 2**27
# Pictures and tables shrink far less than this, unless they are small.
MAX_RATIO, RATIO_FROM_BYTES = 200, 2**26
# The end record, and its longest comment.
TAIL_BYTES = 2**16 + 200
# By signature, ZIP64's first: the layout of its count of entries and its directory's size.
END_RECORDS = {b"PK\x06\x06": "<32xQQ", b"PK\x05\x06": "<10xHI"}
# A flag, and the id of Info-ZIP's extra field.
NAME_IS_UTF_8, UNICODE_PATH = 0x800, 0x7075
# What reading a damaged entry raises.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


def open_zip(path: Path, name: str, encoding: str = "") -> zipfile.ZipFile:
    """`encoding` is for the names that the archive does not mark as UTF-8."""
    try:
        _check_directory(path, name)
        with ExitStack() as on_failure:
            archive = on_failure.enter_context(zipfile.ZipFile(path))
            for entry in archive.infolist():
                if not entry.flag_bits & NAME_IS_UTF_8:
                    entry.filename = _name_of(entry, encoding).partition("\0")[0]
            on_failure.pop_all()
        return archive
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


def _name_of(entry: zipfile.ZipInfo, encoding: str) -> str:
    # zipfile read it as cp437, which loses no byte.
    raw, at = entry.orig_filename.encode("cp437"), 0
    # The field's version, and the checksum of the name that it stands for.
    prefix = struct.pack("<BI", 1, zlib.crc32(raw))
    while at + 4 <= len(entry.extra):
        kind, size = struct.unpack_from("<HH", entry.extra, at)
        field, at = entry.extra[at + 4 : at + 4 + size], at + 4 + size
        if kind == UNICODE_PATH and field.startswith(prefix) and field != prefix:
            return field.removeprefix(prefix).decode()
    # macOS and Linux write names in UTF-8 without saying so.
    return raw.decode(encoding or "utf-8")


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
