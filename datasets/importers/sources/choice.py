"""Finds the importer for what somebody gives as a source."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from common.errors import Refusal
from datasets.images.pixels import is_readable_image
from datasets.importers import zip_files
from datasets.importers.base import Importer, ImportReport, SourceFile
from datasets.importers.metadata.museums import SEARCHABLE
from datasets.importers.metadata.records import is_url
from datasets.importers.sources.archive import ArchiveImporter
from datasets.importers.sources.folder import FolderImporter
from datasets.importers.sources.museum_search import SearchImporter
from datasets.importers.tables import TABLES, UNREAD, suffix_of
from datasets.importers.web.fetching import Fetcher

SEARCH = re.compile(rf"({'|'.join(SEARCHABLE)}):(.*)", re.DOTALL)


class LooseFiles:
    """Files that were given one by one. A ZIP archive among them is opened."""

    def __init__(
        self, files: Sequence[SourceFile], resources: ExitStack, zip_encoding: str
    ) -> None:
        self.loose, self.resources, self.zip_encoding = files, resources, zip_encoding

    def files(self, report: ImportReport) -> Iterator[SourceFile]:
        for file in self.loose:
            if suffix_of(file.name) != ".zip":
                yield file
            elif len(self.loose) == 1:
                yield from self._inside(file, report)
            else:
                try:
                    # Beside other files, its own are named as if it were a folder.
                    for each in self._inside(file, report):
                        yield replace(each, name=f"{file.name[:-4]}/{each.name}")
                except Refusal as refusal:
                    report.refuse(file.name, refusal)

    def _inside(self, file: SourceFile, report: ImportReport) -> list[SourceFile]:
        path = self.resources.enter_context(file.open())
        archive = zip_files.open_zip(path, file.name, self.zip_encoding)
        inside = ArchiveImporter(self.resources.enter_context(archive), file.name).files(report)
        if self.zip_encoding:
            report.note(
                f"Names in {file.name} were read as {self.zip_encoding}; check that this is right",
                [each.name for each in inside if not each.name.isascii()],
            )
        return inside


def is_search(source: str) -> bool:
    return bool(SEARCH.fullmatch(source))


def is_local(source: str) -> bool:
    return not (is_search(source) or is_url(source) or source.startswith("s3://"))


def whole_name(source: str) -> str:
    """One that means the same from any folder."""
    return str(Path(source).resolve()) if is_local(source) else source


def importer_for(
    source: str, fetcher: Fetcher, resources: ExitStack, zip_encoding: str
) -> Importer:
    """Whatever it opens stays open until `resources` closes."""
    if search := SEARCH.fullmatch(source):
        return SearchImporter(SEARCHABLE[search[1]], search[2].strip(), fetcher)
    if source.startswith("s3://"):
        # boto3 is slow to import.
        from datasets.importers.sources.s3 import S3Importer

        return S3Importer(source)
    if is_url(source):
        path = resources.enter_context(fetcher.download([source]))
        return LooseFiles([SourceFile.at(path, _name_for(source, path))], resources, zip_encoding)
    if (path := Path(source)).is_dir():
        return FolderImporter(path)
    if not path.is_file():
        searches = ", ".join(f"{name}:WORDS" for name in SEARCHABLE)
        raise Refusal(f"{source} does not exist. Give a folder, a file, an address, or {searches}.")
    if suffix_of(path.name) in UNREAD:
        raise Refusal(
            f"{path.name}: Impasto reads no {path.suffix} files. Save it as CSV, XLSX or JSON."
        )
    return LooseFiles([SourceFile.at(path)], resources, zip_encoding)


def _name_for(url: str, downloaded: Path) -> str:
    """With the suffix that the address of a manifest or an export often lacks."""
    name = (
        unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].replace("\0", "") or "download"
    )
    with downloaded.open("rb") as file:
        start = file.read(100).lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"<"):
        raise Refusal(
            f"{url} is a web page. Give the address of a manifest, table, archive or image."
        )
    if suffix_of(name) in (*TABLES, ".zip") or is_readable_image(downloaded):
        return name
    is_json = start.startswith((b"{", b"["))
    return name + (".zip" if zipfile.is_zipfile(downloaded) else ".json" if is_json else ".csv")
