"""Reads a catalogue's row as an image's fields, whatever its columns are headed."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from datasets.importers.base import Record
from datasets.importers.metadata.dates import read_date
from datasets.importers.tables.base import DateCell, Row, column_key

# For each field, the headings that mean it, best first. Other columns are kept as extras.
HEADINGS = {
    "file": (
        *("file", "file name", "source name", "image file", "image file name", "image name"),
        *("file path", "image path", "path", "image"),
    ),
    "image_url": ("image url", "image link", "download url", "img url"),
    "title": ("title", "object title", "artwork title"),
    "artist": (
        *("artist", "artist display name", "artist name", "artist title", "artist maker"),
        *("creator", "painter", "maker", "author"),
    ),
    "date_text": (
        *("date text", "date", "object date", "date display", "display date", "creation date"),
        *("date created", "dated", "year"),
    ),
    "year_from": (
        *("year from", "object begin date", "begin year", "start year", "date start"),
        "creation date earliest",
    ),
    "year_to": ("year to", "object end date", "end year", "date end", "creation date latest"),
    "gallery": ("gallery", "museum", "repository", "institution", "held by", "collection"),
    "accession_number": (
        *("accession number", "accession num", "object number", "main reference number"),
        "inventory number",
    ),
    "licence": ("licence", "license", "rights license", "rights"),
    "source_url": ("source url", "object url", "link resource", "url", "link"),
}
WORDS = ("title", "artist", "gallery")
ID_HEADINGS = ("object id", "id")
# A row with any of these can be tied to an image, so they also mark the header.
KEY_HEADINGS = (
    *(*HEADINGS["file"], *HEADINGS["image_url"], *HEADINGS["accession_number"]),
    *(*ID_HEADINGS, "url", "link"),
)
_RANKS = {
    column_key(heading): (field, rank)
    for field, headings in HEADINGS.items()
    for rank, heading in enumerate(headings)
}
# As a spreadsheet may write one: 1,665 or 1665.0.
YEAR = re.compile(r"(-?(?:[0-9]{1,6}|[0-9]{1,2}[,.\s][0-9]{3}))(?:\.00?)?")
BCE = re.compile(r"\bb\.?c", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A row: what it says of its image, and how that image can be found."""

    record: Record
    # By what they are, such as "accession number": the names that its file may have.
    mentions: dict[str, str]
    # To be tried in turn.
    image_urls: tuple[str, ...] = ()


def columns_by_field(columns: list[str]) -> dict[str, str]:
    ranked = [(*_RANKS[key], column) for column in columns if (key := column_key(column)) in _RANKS]
    best: dict[str, str] = {}
    for field, _, column in sorted(ranked, key=lambda each: each[1]):
        best.setdefault(field, column)
    return best


def columns_read(columns: list[str]) -> list[str]:
    """Those that fill a field, or may tie a row to its image."""
    ids = [c for c in columns if column_key(c) in map(column_key, ID_HEADINGS)]
    return [*columns_by_field(columns).values(), *ids]


def read_entry(row: Row, known: Row | None = None) -> Entry:
    """`known` holds fields, by name, that the caller knows better than the headings do."""
    columns = columns_by_field(list(row))
    cells = {field: row[column] for field, column in columns.items()} | (known or {})
    used = {column for field, column in columns.items() if field not in (known or {})}
    file, url = cells.pop("file", None), cells.pop("image_url", None)
    if file and is_url(file):
        file, url = None, url or file
    elif file is url is None and not known and "source_url" in cells:
        url = cells["source_url"]

    ids = (row[c] for heading in ID_HEADINGS for c in row if column_key(c) == column_key(heading))
    mentions = {
        "file": file,
        "image address": url and url.partition("?")[0].rpartition("/")[2],
        "accession number": cells.get("accession_number"),
        "id": next(ids, None),
    }
    # An accent can be encoded in two ways, which would make two artists of one.
    cells |= {name: normalize("NFC", cells[name]) for name in WORDS if name in cells}
    record: Record = cells | _dating(cells)
    record["extra"] = {
        column: text for column, text in row.items() if column and column not in used
    }
    return Entry(
        record, {k: v for k, v in mentions.items() if v is not None}, (url,) if url else ()
    )


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def without_life_dates(artist: str) -> str:
    """From "Thomas Cole (American, 1801-1848)", or a name with such a line below it."""
    return re.sub(r"\s*\([^()]*[0-9]{2}[^()]*\)", "", artist.partition("\n")[0]).strip()


def has_unread_date(record: Record) -> bool:
    return bool(record.get("date_text")) and record["year_from"] is None


def _dating(cells: Row) -> Record:
    if not cells.keys() & {"date_text", "year_from", "year_to"}:
        return {}
    # A data frame saves the year 1852 as 1852.0.
    text = re.sub(r"^([0-9]+)\.0$", r"\1", cells.get("date_text", ""))
    bounds = [cells.get(field, "") for field in ("year_from", "year_to")]
    years = [year for bound in bounds if (year := _year_of(bound)) is not None]
    if len(years) < len(list(filter(None, bounds))):
        # Such as "unknown" or "c. 1600": it is date text, wherever it was put.
        text, years = text or "–".join(filter(None, bounds)), []
    read = read_date(text) or read_date(str(_year_of(cells.get("date_text", "")) or ""))
    first, last = _given_years(years, text, has_reading=bool(read)) or (
        read[:2] if read else (None, None)
    )
    dating = {
        "year_from": first,
        "year_to": last,
        "date_is_approximate": bool(read and read.is_approximate),
    }
    if text or "date_text" in cells:
        return dating | {"date_text": text}
    return {field: year for field, year in dating.items() if field in cells}


def _year_of(cell: str) -> int | None:
    if isinstance(cell, DateCell):
        return cell.year
    return int(re.sub(r"[,.\s]", "", year[1])) if (year := YEAR.fullmatch(cell)) else None


def _given_years(years: list[int], text: str, *, has_reading: bool) -> tuple[int, int] | None:
    """The catalogue's own, unless they cannot be meant."""
    # The Met writes 0 and 0 for unknown.
    if not any(years) or (len(years) == 1 and has_reading):
        return None
    first, last = years[0], years[-1]
    # Cleveland has written 400 and 375 for "400-375 BC".
    if BCE.search(text) and first >= last > 0:
        return -first, -last
    return (first, last) if first <= last else None
