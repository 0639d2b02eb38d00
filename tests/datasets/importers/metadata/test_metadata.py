import datetime
import io
import json
from unicodedata import normalize

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.vote_files.reading import read_votes
from common.errors import Refusal
from common.text_files import read_text
from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.metadata.matching import read_metadata
from datasets.importers.names import match_names

RECORD = {
    "title": "Été, matin",
    "date_text": "1660–65",
    "year_from": 1660,
    "year_to": 1665,
    "date_is_approximate": False,
    "extra": {"room": "2"},
}
CLEAN = 'file,title,year,room\na.jpg,"Été, matin",1660–65,2\n'
ROW = {"file": "a.jpg", "title": "Été, matin", "year": "1660–65", "room": 2}


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row))
    book.save(file)
    return file.getvalue()


@pytest.fixture
def report():
    return ImportReport()


@pytest.fixture
def read(tmp_path, report):
    def write_and_read(content, suffix="csv", names=("a.jpg",)):
        path = tmp_path / f"table.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_metadata([SourceFile.at(path)], [(name, name) for name in names], report)

    return write_and_read


SAVED = {
    "clean": ("csv", CLEAN),
    "BOM and CRLF": ("csv", "\ufeff" + CLEAN.strip().replace("\n", "\r\n")),
    "UTF-16 with no mark": ("csv", CLEAN.encode("utf-16-le")),
    "UTF-16": ("txt", CLEAN.encode("utf-16")),
    "semicolons": ("csv", "file;title;year;room;;\na.jpg;Été, matin;1660–65;2;;\n;;;;;\n"),
    "accents as macOS writes them": ("csv", normalize("NFD", CLEAN)),
    "tabs": ("tsv", "file\ttitle\tyear\troom\ra.jpg\tÉté, matin\t1660–65\t2\r"),
    "a title": (
        "csv",
        'My paintings\n\n File Name , TITLE,Object Date,room\n\n a.jpg , "Été, matin",1660–65,2\n',
    ),
    "a workbook": (
        "xlsx",
        workbook([["Notes"]], [["Mine"], [], ROW, [], (ROW | {"room": 2.0}).values()]),
    ),
    "JSON": ("json", json.dumps([ROW])),
    "JSON in UTF-16": ("json", json.dumps({"count": 1, "works": [ROW]}).encode("utf-16")),
    "JSON by file": ("json", json.dumps({"a.jpg": {k: v for k, v in ROW.items() if k != "file"}})),
    "JSON Lines": ("jsonl", f"\r\n{json.dumps(ROW)}\r\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, report, form):
    suffix, content = SAVED[form]
    assert read(content, suffix) == {"a.jpg": RECORD}
    assert report.notes == []


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_sound_utf_8_is_never_taken_for_anything_else(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text"
    path.write_bytes(f"file\n{text}".encode())
    assert read_text(path, max_bytes=2**20) == f"file\n{text}"


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("csv", "file,title\na.jpg,Утро\n".encode("cp1251"), "Save it as UTF-8"),
        ("csv", "file,title\na.jpg,Été ".encode() + b"\xe9", "Save it as UTF-8"),
        ("json", '{"file": "é.jpg"}'.encode("cp1252"), "Save it as UTF-8"),
        ("csv", "name,title\na.jpg,Dawn\n", "no column headed “file”"),
        ("csv", "file,title\na.jpg,Dawn, early\n", "line 2: there are more cells than headings"),
        ("csv", 'file,title\na.jpg,"Dawn\nb.jpg,Dusk\n', "line 2: .*quotes"),
        ("csv", "file,title,title\na.jpg,Dawn,Dusk\n", "2 columns headed “title”"),
        ("csv", "file,title\na.jpg,Dawn\na.jpg,Dusk\n", "line 3: a.jpg has an earlier row"),
        ("xls", "", "reads no .xls"),
        ("xlsx", CLEAN, "damaged"),
        ("xlsx", workbook([["file"], ["a.jpg", "Dawn"]]), "row 2: a cell has no heading"),
        ("json", '{"file": "a.jpg"}\n{"file": "b.jpg"}', r"Name JSON Lines \.jsonl"),
        ("json", '[["a.jpg"]]', "record 1: each record must be an object"),
        ("jsonl", '{"file": "a.jpg"}\n{"file": }', "line 2, is not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_what_cannot_be_read_is_named(read, suffix, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content, suffix)


@pytest.mark.parametrize(
    ("cells", "dating"),
    [
        ("c. 1660,1655,1665", ("c. 1660", 1655, 1665, True)),
        (",c. 1600,", ("c. 1600", 1600, 1600, True)),
        (",unknown,", ("unknown", None, None, False)),
        (',"1,660",1.665', ("", 1660, 1665, False)),
        (",1600.0,", ("", 1600, 1600, False)),
        ("1852.0,,", ("1852", 1852, 1852, False)),
        ("n.d.,0,0", ("n.d.", None, None, False)),
        ("400-375 BC,400,375", ("400-375 BC", -400, -375, False)),
        ("1660s,1669,1660", ("1660s", 1660, 1669, False)),
    ],
)
def test_a_tables_own_years_win_unless_they_cannot_be_meant(read, cells, dating):
    record = read(f"file,date,year_from,year_to\na.jpg,{cells}\n")["a.jpg"]
    assert (
        tuple(map(record.get, ("date_text", "year_from", "year_to", "date_is_approximate")))
        == dating
    )


def test_a_workbooks_date_cell_gives_its_year(read):
    record = read(workbook([["file", "date"], ["a.jpg", datetime.date(1905, 7, 4)]]), "xlsx")[
        "a.jpg"
    ]
    assert (record["date_text"], record["year_to"]) == ("1905-07-04", 1905)


def test_with_no_file_column_rows_are_tied_by_the_key_that_fits_most(read, report):
    table = "id,accession number,title\n7,29.100.1,A\n8,7,B\n9,29.100.3,C\n10,5,D\n11,5,E\n"
    records = read(table, names=["29.100.1.jpg", "7.jpg", "29.100.3.jpg", "5.jpg"])
    assert {name: r["title"] for name, r in records.items()} == {
        "29.100.1.jpg": "A",
        "7.jpg": "B",
        "29.100.3.jpg": "C",
    }
    assert report.lists == {
        "Rows were matched to file names by their accession number": ["table.csv"],
        "Rows of table.csv that match no single image": ["5", "5"],
        "Images with no row in table.csv": ["5.jpg"],
    }


@pytest.mark.parametrize("suffix", ["xlsx", "json", "jsonl"])
def test_votes_come_through_the_same_reader(tmp_path, suffix):
    vote = {"Item": 1, "worker": "a", "label": 0}
    saved = {"xlsx": workbook([vote, vote.values()]), "json": json.dumps([vote]).encode()}
    (path := tmp_path / f"votes.{suffix}").write_bytes(saved.get(suffix, json.dumps(vote).encode()))
    assert read_votes(path).votes == {"1": {"a": "0"}}


@pytest.mark.parametrize(
    ("mentions", "names", "expected"),
    [
        (["a\\1.jpg"], ["a/1.jpg", "b/1.jpg"], ["a/1.jpg"]),
        (["1.jpg"], ["a/1.jpg", "b/1.jpg"], [None]),
        (["a/1.jpg"], ["b/1.jpg"], [None]),
        (["x.jpg", "y"], ["in/X.JPG", "y.png"], ["in/X.JPG", "y.png"]),
        (["e\u0301.jpg"], ["é.jpg"], ["é.jpg"]),
        (["C:\\art\\a\\1.jpg"], ["a/1.jpg", "b/1.jpg"], ["a/1.jpg"]),
        (["train/1.jpg", "val/1.jpg"], ["1.jpg"], [None, None]),
    ],
)
def test_names_match_loosely_but_never_ambiguously(mentions, names, expected):
    matches = match_names(mentions, names)
    assert [matches.get(mention) for mention in mentions] == expected
