"""Tables as people save them, given to a project that already knows something."""

import zipfile

import openpyxl
import pytest

from common.errors import Refusal
from curation.imports import foreground
from datasets.importers.metadata.iiif import canvases
from tests.support.importing import ingest, metadata_of
from tests.support.pictures import save_pictures

DATING = ("date_text", "year_from", "year_to", "date_is_approximate")


@pytest.fixture
def describe(db, tmp_path):
    ingest("a", save_pictures(tmp_path / "images", 1))

    def with_table(text, *fields):
        (tmp_path / "t.csv").write_text(text)
        return metadata_of(ingest("a", tmp_path / "t.csv")[0], *fields)["00.png"]

    return with_table


def preview(path, **options):
    with foreground.prepare("b", str(path), **options) as ready:
        return ready.preview


def test_a_wrapped_heading_is_one_heading(describe):
    assert describe('file,"Object\r\nDate",title\r\n00.png,1650,A\r\n', "year_to", "title") == (
        1650,
        "A",
    )


def test_a_cell_that_spills_under_an_empty_heading_is_refused(describe):
    with pytest.raises(Refusal, match="more cells than headings"):
        describe("file,title,\n00.png,Venus, Mars and Cupid\n")


def test_one_year_column_leaves_the_rest_of_the_date(describe):
    assert describe("file,year to\n00.png,1700\n", *DATING) == ("", 1700, 1700, False)
    describe("file,date\n00.png,c. 1760-70\n")
    assert describe("file,year to\n00.png,1772\n", *DATING) == ("c. 1760-70", 1760, 1772, True)


def test_the_addresses_of_web_pages_are_not_downloaded(describe):
    table = "accession number,title,url\n00,Dawn,http://127.0.0.1:9/objects/1\n"
    assert describe(table, "title", "source_url") == ("Dawn", "http://127.0.0.1:9/objects/1")


def test_a_name_holds_no_secret_of_its_address(db, tmp_path):
    urls = (f"http://bob:sesame@127.0.0.1:9/a.jpg?signature=sesame{n}" for n in range(2))
    (tmp_path / "t.csv").write_text("\n".join(["image url", *urls]))
    names = {row["name"] for row in preview(tmp_path / "t.csv").first_rows}
    assert (len(names), "sesame" in str(names)) == (2, False)


def test_a_manifest_says_nothing_of_what_it_lacks():
    canvas = {"images": [{"resource": {"@id": "http://127.0.0.1:9/a.jpg"}}]}
    manifest = {"@type": "sc:Manifest", "label": "Dawn", "sequences": [{"canvases": [canvas]}]}
    [(_, _, record)] = canvases(manifest, "m.json", None, None)
    assert record == {"title": "Dawn", "extra": {}}


def test_a_damaged_workbook_is_refused(db, tmp_path):
    book = openpyxl.Workbook()
    for row in range(200):
        book.active.append(["file", row])
    book.save(path := tmp_path / "t.xlsx")
    start = zipfile.ZipFile(path).getinfo("xl/worksheets/sheet1.xml").header_offset + 60
    path.write_bytes(path.read_bytes()[:start] + b"\xff" * 40 + path.read_bytes()[start + 40 :])
    with pytest.raises(Refusal, match=r"t\.xlsx"):
        preview(save_pictures(tmp_path / "images", 1), metadata_path=path)
