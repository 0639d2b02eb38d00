"""A museum: how to recognise its records, read them, and search for more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from common.errors import Refusal
from datasets.importers.metadata.records import Entry, read_entry
from datasets.importers.tables.base import Row, column_key
from datasets.importers.web.fetching import Fetcher

CC0 = "CC0 1.0"


class Museum:
    name: str
    title: str
    # Together, these columns are found only in its records.
    marks: tuple[str, ...]
    is_searchable = False

    def fields(self, cells: Row) -> Row:
        """Those that the usual headings would miss or get wrong. `cells` are by `column_key`."""
        raise NotImplementedError

    def is_free_painting(self, cells: Row) -> bool:
        raise NotImplementedError

    def image_urls(self, cells: Row) -> tuple[str, ...]:
        return ()

    def has_image(self, cells: Row) -> bool:
        return bool(self.image_urls(cells))

    def find_image(self, cells: Row, fetcher: Fetcher) -> Sequence[str]:
        return self.image_urls(cells)

    def search(self, query: str, fetcher: Fetcher) -> Iterator[Row]:
        """Lazily, a page at a time. It may yield records that are no free paintings."""
        raise NotImplementedError

    def cut_short(self, most: int, total: int) -> Refusal:
        return Refusal(
            f"{self.title} lists only {most:,} of the {total:,} works that match. "
            "Search for narrower words to reach the others."
        )

    def recognises(self, columns: list[str]) -> bool:
        return self._mark_keys <= set(map(column_key, columns))

    def entry(self, row: Row) -> Entry:
        cells = by_key(row)
        urls = self.image_urls(cells)
        known = {"gallery": self.title, "image_url": urls[0] if urls else ""} | self.fields(cells)
        # Not the nested parts, which list such things as every exhibition and citation.
        entry = read_entry({c: text for c, text in row.items() if "." not in c}, known)
        # That a museum says nothing must not clear what a table has added.
        return replace(entry, record={k: v for k, v in entry.record.items() if v != ""})

    @cached_property
    def _mark_keys(self) -> set[str]:
        return set(map(column_key, self.marks))


def by_key(row: Row) -> Row:
    return {column_key(column): text for column, text in row.items()}


def is_true(text: str | None) -> bool:
    return (text or "").lower() in ("true", "1")
