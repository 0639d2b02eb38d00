"""A workbook is read as its sheet shows it."""

from datetime import date, datetime, time

import openpyxl
import pytest

from annotation.vote_files.reading import read_votes
from common.errors import Refusal
from datasets.importers.metadata.dates import read_date
from datasets.importers.metadata.exported import read_exported_entry
from datasets.importers.metadata.records import read_entry
from datasets.importers.tables import read_table
from tests.support.importing import ingest, metadata_of
from tests.support.pictures import save_pictures

DAY = date(1905, 7, 4)
NUMBERS = [
    (1999.2, "0.00", "1999.20"),
    (12, "00000", "00012"),
    (1999.2, "General", "1999.2"),
    (0.1 + 0.2, "General", "0.3"),
    (0.00001, "General", "0.00001"),
    (123456789012345, "General", "123456789012345"),
    (-3.69, "General", "-3.69"),
    (12, "@", "12"),
    (2.675, "0.00", "2.68"),
    (-0.001, "0.00", "0.00"),
    (0.5, "#.0#", ".5"),
    (1234567.891, "#,##0.0", "1,234,567.9"),
    (0, "#,##0", "0"),
    (1234567, '0.0,," m"', "1.2 m"),
    (0.256, "0.0%", "25.6%"),
    (12, '"SK-A-"0000', "SK-A-0012"),
    (1999012, r"0000\.000", "1999.012"),
    (1650, '"c. "General', "c. 1650"),
    (-400, '0;0" BC";"unknown"', "400 BC"),
    (0, '0;0" BC";"unknown"', "unknown"),
    (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
    (-5, "[$€-407] 0.00", "-€ 5.00"),
    (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
    (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
    (36.25, "# ?/?", "36 1/4"),
    (36.5, r'#\ ?/8" in"', "36 4/8 in"),
    (36, "# ??/??", "36"),
    (12200000, "0.00E+00", "1.22E+07"),
    ("7", '"No. "@', "No. 7"),
    ("007", "0.00", "007"),
    ("a_x000D_b", "General", "a\rb"),
    (True, "General", "TRUE"),
    (time(14, 5), "h:mm AM/PM", "2:05 PM"),
]
DATES = [
    (DAY, "yyyy", "1905"),
    (DAY, "mmmm yyyy", "July 1905"),
    (DAY, "dd/mm/yyyy", "04/07/1905"),
    (DAY, "DD.MM.YYYY;@", "04.07.1905"),
    (DAY, "yyyy/m/d", "1905/7/4"),
    (DAY, "[$-409]dddd, mmmm d, yyyy", "Tuesday, July 4, 1905"),
    (DAY, "d-mmm-yy", "4-Jul-1905"),
    (DAY, "mmm-yy", "Jul-1905"),
    (DAY, "mm-dd-yy", "1905-07-04"),
    (datetime.combine(DAY, time(9, 30)), "yyyy-mm-dd hh:mm:ss", "1905-07-04 09:30:00"),
]


@pytest.fixture
def book():
    return openpyxl.Workbook()


@pytest.fixture
def read(book, tmp_path):
    def save_and_read(*rows):
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "t.xlsx")
        table = read_table(tmp_path / "t.xlsx", name="t.xlsx", key_headings=["file"])
        return [list(row.values()) for _, row in table.rows]

    return save_and_read


def test_a_cell_is_written_by_its_format(book, read):
    book.active["A1"] = "file"
    for row, (value, code, _) in enumerate(NUMBERS + DATES, start=2):
        book.active.cell(row, 1, value).number_format = code
    assert read() == [[shown] for _, _, shown in NUMBERS + DATES]


def test_a_date_gives_its_year_however_it_is_shown():
    assert {read_date(shown) for _, _, shown in DATES} == {(1905, 1905, False)}


def test_a_merged_cell_fills_all_that_it_covers(book, read):
    read(
        ["Paintings"],
        ["file", "artist", "gallery"],
        ["a", "Berg", "Oslo"],
        ["b"],
        ["c", "unknown"],
        [],
        ["d", None, "Bergen"],
    )
    for merged in ("A1:C1", "B3:B4", "A5:A6", "B5:D6"):
        book.active.merge_cells(merged)
    assert read() == [
        ["a", "Berg", "Oslo"],
        ["b", "Berg", ""],
        ["c", "unknown", "unknown"],
        ["d", "", "Bergen"],
    ]


def test_a_hidden_sheet_is_passed_over(book, read):
    hidden = book.create_sheet("Old", 0)
    hidden.sheet_state, hidden["A1"], hidden["A2"] = "hidden", "file", "old.jpg"
    book.active = 1
    assert read(["file"], ["new.jpg"]) == [["new.jpg"]]


@pytest.mark.parametrize("heading", ["date", "year from"])
@pytest.mark.parametrize("entry_of", [read_entry, read_exported_entry])
def test_a_year_is_read_from_the_cell_where_its_format_hides_it(book, read, heading, entry_of):
    codes = ['yyyy"年"m"月"d"日"', "yyyy. mm. dd.", "d. mmmm yyyy", "yyyymmdd", "yyyy-mm", "d-mmm"]
    cells = [(DAY, code) for code in codes] + [(1905, "#,##0"), (1905, "0.00")]
    book.active["A1"] = "file"
    for row, (value, code) in enumerate(cells, start=2):
        book.active.cell(row, 1, value).number_format = code
    assert [entry_of({heading: cell}).record["year_from"] for [cell] in read()] == [1905] * 8


def test_a_merged_heading_heads_each_of_its_columns(db, book, read, tmp_path):
    book.active.append(["file", "size", None, "title", "frame"])
    book.active.append(["00.png", 10, 20, "Dawn", "oak", "gilt"])
    for merged in ("B1:C1", "E1:F1"):
        book.active.merge_cells(merged)
    read()
    project, _ = ingest("a", save_pictures(tmp_path / "a", 1), metadata_path=tmp_path / "t.xlsx")
    extra = {"size": "10", "size (2)": "20", "frame": "oak", "frame (2)": "gilt"}
    assert metadata_of(project, "title", "extra") == {"00.png": ("Dawn", extra)}


def test_a_formula_with_no_result_is_refused_only_where_it_matters(db, book, read, tmp_path):
    folder, table = save_pictures(tmp_path / "a", 1), tmp_path / "t.xlsx"
    read(["file", "title", "view"], ["00.png", "Dawn", "=HYPERLINK(A2)"])
    project, report = ingest("a", folder, metadata_path=table)
    assert metadata_of(project, "title") == {"00.png": ("Dawn",)}
    assert any("cell C2: its formula" in note for note in report.notes)

    book.active["B2"] = "=UPPER(A2)"
    read()
    with pytest.raises(Refusal, match="cell B2: its formula was never worked out"):
        ingest("a", folder, metadata_path=table)


def test_a_vote_that_was_never_worked_out_does_not_pass_for_none(book, tmp_path):
    for row in (["item", "worker", "label"], ["a", "w", 1], ["a", "v", "=C2"]):
        book.active.append(row)
    book.save(tmp_path / "votes.xlsx")
    with pytest.raises(Refusal, match="cell C3: its formula"):
        read_votes(tmp_path / "votes.xlsx")


def test_the_sizes_in_a_table_that_is_no_export_are_kept():
    sizes = {"width": "300 cm", "height": "200 cm"}
    entry = read_exported_entry({"source_name": "a.png", "sha256": "abc", **sizes})
    assert (entry.record["extra"], entry.mentions["SHA-256"]) == (sizes, "abc")
