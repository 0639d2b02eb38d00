import struct
import zipfile
import zlib

import pytest

from common.text_files import WrongEncoding
from datasets.importers.zip_files import open_zip

NAME = "café.png"
RAW = NAME.encode("cp850")


def with_unicode_path(path, stands_for):
    field, entry = struct.pack("<BI", 1, zlib.crc32(stands_for)) + NAME.encode(), "Q" * len(RAW)
    info = zipfile.ZipInfo(entry)
    info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(info, b"content")
    path.write_bytes(path.read_bytes().replace(entry.encode(), RAW))
    return path


@pytest.mark.parametrize("encoding", ["", "cp866"])
def test_a_name_that_is_stated_in_unicode_needs_no_encoding(tmp_path, encoding):
    with open_zip(with_unicode_path(tmp_path / "a.zip", RAW), "a.zip", encoding) as archive:
        [entry] = archive.infolist()
        assert (entry.filename, archive.read(entry)) == (NAME, b"content")


def test_the_unicode_name_of_an_entry_that_was_renamed_is_not_trusted(tmp_path):
    with pytest.raises(WrongEncoding):
        open_zip(with_unicode_path(tmp_path / "a.zip", b"old.png"), "a.zip")
