from contextlib import nullcontext

import pytest

from datasets.importers.base import SourceFile
from datasets.importers.dates import year_range
from datasets.importers.metadata import read_metadata
from datasets.importers.names import match_names
from jobs.errors import Refusal

RECORD = {
    "title": "Été, matin",
    "date_text": "1660-65",
    "year_from": 1660,
    "year_to": 1665,
    "extra": {"room": "2"},
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_metadata(SourceFile(path.name, lambda: nullcontext(path))).records

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        'file,title,year,room\na.jpg,"Été, matin",1660-65,2\n',
        '\ufefffile,title,year,room\r\na.jpg,"Été, matin",1660-65,2',
        "file;title;year;room;;\na.jpg;Été, matin;1660-65;2;;\n;;;;;\n",
        "file\ttitle\tyear\troom\ra.jpg\tÉté, matin\t1660-65\t2\r",
        'My paintings\n\n File Name , TITLE,Object Date,room\n\n a.jpg , "Été, matin",1660-65,2\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == {"a.jpg": RECORD}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,title\na.jpg,Été\n".encode("cp1252"), "not UTF-8"),
        ("file,title\na.jpg,Dawn\n".encode("utf-16-le"), "not UTF-8"),
        ("name,title\na.jpg,Dawn\n", "no column headed “file”"),
        ("file,title\na.jpg,Dawn, early\n", "line 2: there are more cells than headings"),
        ('file,title\na.jpg,"Dawn\nb.jpg,Dusk\n', "line 2: .*quotes"),
        ("file,title,title\na.jpg,Dawn,Dusk\n", "2 columns headed “title”"),
        ("file,title\na.jpg,Dawn\na.jpg,Dusk\n", "line 3: a.jpg has an earlier row"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


@pytest.mark.parametrize(("text", "year"), [("c. 1600", 1600), ("unknown", None)])
def test_words_in_a_year_column_are_date_text(read, text, year):
    record = read(f"file,year_from\na.jpg,{text}\n")["a.jpg"]
    assert (record["date_text"], record["year_from"]) == (text, year)


def test_a_tables_own_years_win_over_its_date_text(read):
    record = read("file,date,year_from,year_to\na.jpg,c. 1660,1655,1665\n")["a.jpg"]
    assert (record["year_from"], record["year_to"]) == (1655, 1665)


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("1852", (1852, 1852)),
        ("ca. 1888–89", (1888, 1889)),
        ("1598-1602", (1598, 1602)),
        ("1740s", (1740, 1749)),
        ("XVIII century", (1700, 1799)),
        ("17th century", (1600, 1699)),
        ("1600s", None),
        ("1905-07", None),
        ("1698-02", None),
        ("after 1650", None),
    ],
)
def test_dates_are_read_or_left_alone(text, years):
    assert year_range(text) == years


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
