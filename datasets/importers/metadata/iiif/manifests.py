"""IIIF Presentation 2 and 3: an image for each canvas of a manifest, or of a collection's."""

import html
import re
from collections.abc import Iterator
from typing import Any

from django.utils.html import strip_tags

from common.errors import Refusal
from datasets.importers.base import ImportReport, Record
from datasets.importers.metadata.dates import read_date
from datasets.importers.metadata.iiif.images import image_urls, paintings_on
from datasets.importers.metadata.iiif.nodes import Node, first_of, id_of, kind_of, nodes_of
from datasets.importers.metadata.records import read_entry, without_life_dates
from datasets.importers.tables.base import Row, as_text, column_key
from datasets.importers.web.fetching import Fetcher

# A name, the addresses to try, and the metadata.
Canvas = tuple[str, tuple[str, ...], Record]

MAX_DOCUMENTS = 200_000
LANGUAGES = ("en", "none", "@none")


def is_iiif(document: Any) -> bool:
    return isinstance(document, dict) and kind_of(document) in ("Manifest", "Collection")


def canvases(document: Node, name: str, fetcher: Fetcher, report: ImportReport) -> Iterator[Canvas]:
    """Lazily, so that a limit spares the rest of a large collection."""
    waiting, seen = [document], set()
    while waiting:
        node = waiting.pop()
        address = id_of(node)
        if address and address in seen:
            continue
        seen.add(address)
        if len(seen) > MAX_DOCUMENTS:
            raise Refusal(f"{name} has more than {MAX_DOCUMENTS:,} manifests. Import its parts.")
        try:
            if node is not document and not _parts(node) and not _canvases(node):
                node = fetcher.json(address)
            if not is_iiif(node):
                raise Refusal("It is no IIIF manifest or collection.")
            waiting += reversed(_parts(node))
            yield from _images(node, address or name, report)
        except Refusal as refusal:
            report.refuse(address or name, str(refusal))


def _parts(node: Node) -> list[Node]:
    """Version 2 may also page a collection, with `first` and `next`."""
    keys = ("items", "members", "collections", "manifests", "first", "next")
    return (
        [part for key in keys for part in nodes_of(node.get(key))]
        if kind_of(node) == "Collection"
        else []
    )


def _canvases(node: Node) -> list[Node]:
    if kind_of(node) != "Manifest":
        return []
    return nodes_of(first_of(node.get("sequences")).get("canvases") or node.get("items"))


def _images(manifest: Node, address: str, report: ImportReport) -> Iterator[Canvas]:
    every = _canvases(manifest)
    for number, canvas in enumerate(every, start=1):
        name = address if len(every) == 1 else f"{address}#{number}"
        if len(paintings_on(canvas)) > 1:
            report.refuse(name, "That canvas is made of several images. Only the first is taken.")
        try:
            yield name, image_urls(canvas), _record(manifest, canvas, is_alone=len(every) == 1)
        except Refusal as refusal:
            report.refuse(name, refusal)


def _record(manifest: Node, canvas: Node, *, is_alone: bool) -> Record:
    of_manifest = read_entry(_metadata(manifest)).record
    record = read_entry(_metadata(manifest) | _metadata(canvas)).record
    label, canvas_label = _text(manifest.get("label")), _text(canvas.get("label"))
    # Chicago labels each canvas with the work's caption: "Title, 1884/86. Artist".
    if label and canvas_label.startswith(f"{label}, "):
        date = canvas_label.removeprefix(f"{label}, ").rpartition(". ")[0]
        if read_date(date) and not record.get("date_text"):
            record, canvas_label = read_entry(_metadata(manifest) | {"Date": date}).record, ""
    if not record.get("title"):
        label = _bare_title(label, record)
        # One work in several views, or else an album of works.
        is_one_work = of_manifest.get("artist") or of_manifest.get("accession_number")
        views = ", ".join(filter(None, [label, canvas_label]))
        record["title"] = label if is_alone else views if is_one_work else canvas_label or label
    pages = (manifest.get(key) for key in ("homepage", "related"))
    renderings = [
        each for each in nodes_of(manifest.get("rendering")) if each.get("format") == "text/html"
    ]
    elsewhere = {
        "gallery": _text(first_of(manifest.get("provider")).get("label")),
        "licence": next(
            (
                id_of(first_of(n[k]))
                for n in (canvas, manifest)
                for k in ("rights", "license")
                if n.get(k)
            ),
            "",
        ),
        "source_url": next(
            filter(None, (id_of(first_of(p)) for p in (*pages, renderings, manifest))), ""
        ),
    }
    record |= {field: record.get(field) or text for field, text in elsewhere.items()}
    record["artist"] = without_life_dates(record.get("artist", ""))
    # An empty one would clear what a table has added since.
    return {field: value for field, value in record.items() if value != ""}


def _bare_title(label: str, record: Record) -> str:
    """A label may be a whole caption: "La Surprise (1718–1719), Jean-Antoine Watteau"."""
    label = label.removesuffix(f", {record.get('artist')}")
    return label.removesuffix(f" ({record.get('date_text')})")


def _metadata(node: Node) -> Row:
    pairs = nodes_of(node.get("metadata")) + nodes_of(node.get("requiredStatement"))
    row = {"Attribution": text} if (text := _text(node.get("attribution"))) else {}
    for pair in pairs:
        heading, value = _text(pair.get("label")), _text(pair.get("value"))
        if column_key(heading) == "culturedate":
            row["Culture"], _, value = value.rpartition(", ")
            heading = "Date"
        row[heading] = f"{row[heading]}; {value}" if heading in row else value
    return row


def _text(value: Any) -> str:
    """Plain, and in English if there is a choice. The standard allows a little HTML."""
    if isinstance(value, list):
        english = [
            v for v in value if isinstance(v, dict) and str(v.get("@language")).startswith("en")
        ]
        return "; ".join(filter(None, map(_text, english or value)))
    if isinstance(value, dict):
        keys = ("@value", "value", *LANGUAGES, *value)
        return _text(next((value[key] for key in keys if key in value), ""))
    text = as_text(value)
    return (
        html.unescape(strip_tags(re.sub(r"<br\s*/?>", "\n", text))).strip() if "<" in text else text
    )
