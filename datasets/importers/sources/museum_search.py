"""Imports the public-domain paintings among a museum's records, searched for or saved."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from common.errors import Refusal
from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.metadata.museums.base import Museum, by_key
from datasets.importers.tables.base import Row
from datasets.importers.web.fetching import Fetcher


class SearchImporter:
    def __init__(self, museum: Museum, query: str, fetcher: Fetcher) -> None:
        self.museum, self.query, self.fetcher = museum, query, fetcher

    def files(self, report: ImportReport) -> Iterator[SourceFile]:
        """If the museum stops answering midway, what it has given is kept."""
        has_answered = False
        try:
            for file in paintings(self.museum, self._rows(), self.fetcher, []):
                has_answered = True
                yield file
        except Refusal as refusal:
            if not has_answered:
                raise
            report.refuse(f"The rest of the search of {self.museum.title}", str(refusal))
        if not has_answered:
            raise Refusal(
                f"{self.museum.title} finds no public-domain painting for “{self.query}”."
            )

    def _rows(self) -> Iterator[Row]:
        try:
            for row in self.museum.search(self.query, self.fetcher):
                if self.museum.recognises(list(row)):
                    yield row
        except (KeyError, TypeError) as error:
            raise Refusal(
                f"{self.museum.title} answered in a form that Impasto does not know."
            ) from error


def paintings(
    museum: Museum, rows: Iterable[Row], fetcher: Fetcher, others: list[str]
) -> Iterator[SourceFile]:
    """Each is known by its number, so a new photograph of it is not imported again.

    The numbers of the other records go into `others`.
    """

    def opened(cells: Row) -> AbstractContextManager[Path]:
        return fetcher.image(museum.find_image(cells, fetcher))

    for row in rows:
        cells, entry = by_key(row), museum.entry(row)
        number = entry.mentions.get("accession number") or entry.mentions.get("id", "")
        if museum.is_free_painting(cells) and museum.has_image(cells):
            name = f"{museum.name}/{number.replace('/', '-')}.jpg"
            stamp = f"{museum.name}:{entry.mentions.get('id', '')}"[:80]
            yield SourceFile(name, partial(opened, cells), stamp, entry.record, is_remote=True)
        else:
            others.append(number)
