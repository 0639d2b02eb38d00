"""Past a limit comes a refusal that names it, in a process that cannot take much memory."""

import json
import os
import resource
import struct
import subprocess
import zlib

import pytest

from datasets.images.pixels import MAX_FILE_BYTES
from datasets.importers.tables.base import MAX_BYTES, MAX_ROWS
from tests.stand_ins.web import picture_for
from tests.support.importing import ingest, zipped
from tests.support.pictures import save_picture
from tests.support.site import Installation

MEMORY_CAP_BYTES = 900 * 2**20


def png_claiming(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(99)))
        + chunk(b"IEND", b"")
    )


def zip_claiming(entries):
    end = struct.pack(
        "<4sQHHIIQQQQ", b"PK\x06\x06", 44, 45, 45, 0, 0, entries, entries, 46 * entries, 0
    )
    return end + zipped({})


# By file name: its content, or the size of an empty one; and what the refusal says.
PAST_A_LIMIT = {
    "pixels.png": (lambda: png_claiming(60_000, 60_000), "1,000 megapixels"),
    "large.jpg": (MAX_FILE_BYTES + 1, "limit of 2 GB"),
    "bomb.zip": (lambda: zipped({"a.tif": bytes(2**27)}), "200 times its size"),
    "entries.zip": (lambda: zip_claiming(10**7), "500,000 entries"),
    "large.csv": (MAX_BYTES + 1, "limit of 1,024 MB"),
    "rows.csv": (lambda: b"url\n" + b"a\n" * (MAX_ROWS + 1), "5,000,000 rows"),
    "deep.json": (lambda: b"[" * 10**6, "200 levels"),
    "bomb.xlsx": (lambda: zipped({"xl/sheet.xml": bytes(2**27)}), "unpacks to more"),
}


@pytest.fixture(scope="module")
def impasto(tmp_path_factory):
    return Installation.migrated(
        tmp_path_factory.mktemp("home"), OPENBLAS_NUM_THREADS="1", VIPS_CONCURRENCY="1"
    )


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_comes_a_refusal_under_a_memory_cap(impasto, tmp_path, name):
    content, cause = PAST_A_LIMIT[name]
    (tmp_path / name).write_bytes(content() if callable(content) else b"")
    if not callable(content):
        os.truncate(tmp_path / name, content)

    result = subprocess.run(
        impasto.command("ingest", "limits", tmp_path / name, "--json"),
        env=impasto.environment,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES,) * 2),
    )
    assert result.returncode == 1
    assert cause in str(json.loads(result.stdout))


def test_no_path_of_an_archive_leaves_it_and_a_damaged_entry_costs_only_itself(db, tmp_path):
    leaving = ["../up.png", "/root.png", "a/../../up.png", "..\\up.png", "C:/drive.png"]
    entries = {
        name: picture_for(name) for name in [*leaving, "a\\in.png", "bad.png", "__MACOSX/._a"]
    }
    content = zipped(entries).replace(struct.pack("<I", zlib.crc32(entries["bad.png"])), b"oops")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.zip").write_bytes(content)

    project, report = ingest("zip", tmp_path / "in/a.zip")
    assert [refusal["name"] for refusal in report.refused] == [*leaving, "bad.png"]
    assert project.images.get().source_name == "a/in.png"
    assert {path.name for path in tmp_path.rglob("*")} == {"in", "a.zip"}


def test_names_that_an_archive_does_not_mark_as_utf_8_are_still_read(db, tmp_path):
    picture = save_picture(tmp_path / "a.png").read_bytes()
    (tmp_path / "a.zip").write_bytes(zipped({"été.png": picture}, "utf-8"))
    assert ingest("zip", tmp_path / "a.zip")[0].images.get().source_name == "été.png"
