"""Imports the images that tables, museum records and IIIF documents give the addresses of."""

import hashlib
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from mimetypes import guess_type
from urllib.parse import unquote

from common.errors import Refusal
from datasets.importers.base import ImportReport, Record, SourceFile
from datasets.importers.metadata import iiif
from datasets.importers.metadata.catalogues import Catalogue, open_catalogue
from datasets.importers.metadata.records import is_url
from datasets.importers.sources.museum_search import paintings
from datasets.importers.web.fetching import Fetcher


class LinkedImporter:
    def __init__(self, documents: Sequence[SourceFile], fetcher: Fetcher) -> None:
        self.documents, self.fetcher = documents, fetcher

    def files(self, report: ImportReport) -> Generator[SourceFile, None, None]:
        passed_over: dict[str, list[str]] = defaultdict(list)
        try:
            for document in self.documents:
                try:
                    yield from self._files_of(document, report, passed_over)
                except Refusal as refusal:
                    if len(self.documents) == 1:
                        raise
                    report.refuse(document.name, refusal)
        finally:
            # Also when a limit ends the listing early.
            for what, names in passed_over.items():
                report.note(what, names)

    def _files_of(
        self, document: SourceFile, report: ImportReport, passed_over: dict[str, list[str]]
    ) -> Iterator[SourceFile]:
        catalogue = open_catalogue(document, report)
        if not isinstance(catalogue, Catalogue):
            for name, urls, record in iiif.canvases(catalogue, document.name, self.fetcher, report):
                yield self._file(name, urls, record)
        elif catalogue.museum:
            others = passed_over["Passed over, no public-domain paintings with an image"]
            yield from paintings(
                catalogue.museum, (row for _, row in catalogue.table.rows), self.fetcher, others
            )
        else:
            for place, entry in catalogue.entries():
                if entry.image_urls and is_url(url := entry.image_urls[0]):
                    file = self._file(
                        entry.mentions.get("file") or url, entry.image_urls, entry.record
                    )
                    is_named_as_image = (guess_type(url.partition("?")[0])[0] or "").startswith(
                        "image/"
                    )
                    yield replace(
                        file,
                        is_a_guess=url == entry.record.get("source_url") and not is_named_as_image,
                    )
                else:
                    passed_over["Rows with no http or https address of an image"].append(place)

    def _file(self, name: str, urls: tuple[str, ...], record: Record) -> SourceFile:
        name = _name_of(name) if is_url(name) else name
        stamp = f"url:{hashlib.sha256(urls[0].encode()).hexdigest()}"
        return SourceFile(name, partial(self.fetcher.image, urls), stamp, record, is_remote=True)


def _name_of(url: str) -> str:
    """Names are published, and a password or a query can be a secret."""
    address, _, canvas = url.partition("://")[2].partition("#")
    address, _, query = address.partition("?")
    host, slash, path = address.partition("/")
    # Hashed, since it may be all that tells two images apart.
    mark = query and f"?{hashlib.sha256(query.encode()).hexdigest()[:8]}"
    name = f"{host.rpartition('@')[2]}{slash}{path}{mark}{canvas and f'#{canvas}'}"
    return unquote(name).replace("\0", "")
