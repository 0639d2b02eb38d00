"""Ties the rows of catalogues to the files, or the stored images, that they describe."""

from collections import Counter
from collections.abc import Iterator, Sequence

from common.errors import Refusal
from datasets.importers.base import ImportReport, Record, SourceFile
from datasets.importers.metadata.catalogues import Catalogue, open_catalogue
from datasets.importers.metadata.records import Entry
from datasets.importers.names import Thing, last_part, last_parts, match, only_sure

AMBIGUOUS = (
    "Ambiguous rows, which fit several images and changed none. Import their table together "
    "with its own images"
)


def read_metadata(
    tables: Sequence[SourceFile], named: Sequence[tuple[str, Thing]], report: ImportReport
) -> dict[Thing, Record]:
    """The record for each of these things that has one. Rows and things left over are reported.

    With no file column, rows are tied by whichever of their address, number and id fits most.
    """
    source = tables[0].name if len(tables) == 1 else f"the {len(tables):,} tables"
    known, kept, unmatched = last_parts(name for name, _ in named), [], []
    for place, entry in _entries(tables, report):
        mentions = _mentions(entry)
        # A museum's table has half a million rows, so only those that may fit are kept.
        if any(last_part(mention) in known for mention in mentions.values()):
            kept.append((place, mentions, entry.record))
        else:
            unmatched.append(mentions.get("file") or mentions.get("accession number") or place)

    keys = dict.fromkeys(key for _, mentions, _ in kept for key in mentions)
    matches = {key: match({m[key] for _, m, _ in kept if key in m}, named) for key in keys}
    best = max(matches, key=lambda key: len(only_sure(matches[key])), default="file")
    uses = Counter(mentions.get(best) for _, mentions, _ in kept)
    rows: dict[str, tuple[Thing, Record]] = {}
    ambiguous = []
    for place, mentions, record in kept:
        mention = mentions.get(best, "")
        if mention not in matches[best] or (best != "file" and uses[mention] > 1):
            unmatched.append(mention or place)
        elif (thing := matches[best][mention]) is None:
            ambiguous.append(mention)
        elif rows.setdefault(mention, (thing, record))[1] != record:
            raise Refusal(f"{place}: {mention} has an earlier row that differs. Keep one of them.")
    # Of the rows for a file and for its copy, that with the shorter name counts.
    records: dict[Thing, Record] = {}
    for mention in sorted(rows, key=len):
        records.setdefault(*rows[mention])

    if best != "file":
        report.note(f"Rows were matched to file names by their {best}", [source])
    report.note(AMBIGUOUS, ambiguous)
    report.note(f"Rows of {source} that match no single image", unmatched)
    bare: dict[Thing, str] = {}
    for name, thing in named:
        if thing not in records:
            bare.setdefault(thing, name)
    report.note(f"Images with no row in {source}", list(bare.values()))
    return {thing: records[thing] for _, thing in named if thing in records}


def _entries(tables: Sequence[SourceFile], report: ImportReport) -> Iterator[tuple[str, Entry]]:
    for table in tables:
        catalogue = open_catalogue(table, report)
        if not isinstance(catalogue, Catalogue):
            raise Refusal(
                f"{table.name} is IIIF, which brings its own images. Give it as the source."
            )
        yield from catalogue.entries()


def _mentions(entry: Entry) -> dict[str, str]:
    """A file column has the only word."""
    mentions = {"file": entry.mentions["file"]} if "file" in entry.mentions else entry.mentions
    return {key: mention for key, mention in mentions.items() if mention}
