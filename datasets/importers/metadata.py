"""Ties the rows of catalogues to the files that they describe."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from datasets.importers.base import ImportReport, Record, SourceFile
from datasets.importers.catalogues import Catalogue, open_catalogue
from datasets.importers.names import last_part, last_parts, match_names
from datasets.importers.records import Entry
from jobs.errors import Refusal


def read_metadata(
    tables: Sequence[SourceFile], names: Collection[str], report: ImportReport
) -> dict[str, Record]:
    """The record for each of these files that has one. Rows and files left over are reported.

    With no file column, rows are tied by whichever of their address, number and id fits most.
    """
    source = tables[0].name if len(tables) == 1 else f"the {len(tables):,} tables"
    known, kept, unmatched = last_parts(names), [], []
    for place, entry in _entries(tables, report):
        mentions = _mentions(entry)
        # A museum's table has half a million rows, so only those that may fit are kept.
        if any(last_part(mention) in known for mention in mentions.values()):
            kept.append((place, mentions, entry.record))
        else:
            unmatched.append(mentions.get("file") or mentions.get("accession number") or place)

    keys = dict.fromkeys(key for _, mentions, _ in kept for key in mentions)
    matches = {key: match_names({m[key] for _, m, _ in kept if key in m}, names) for key in keys}
    best = max(matches, key=lambda key: len(matches[key]), default="file")
    records: dict[str, Record] = {}
    uses = Counter(mentions.get(best) for _, mentions, _ in kept)
    for place, mentions, record in kept:
        mention = mentions.get(best, "")
        name = matches[best].get(mention)
        if name is None or (best != "file" and uses[mention] > 1):
            unmatched.append(mention or place)
        elif records.setdefault(name, record) != record:
            raise Refusal(f"{place}: {mention} has an earlier row that differs. Keep one of them.")

    if best != "file":
        report.note(f"Rows were matched to file names by their {best}", [source])
    report.note(f"Rows of {source} that match no single image", unmatched)
    report.note(f"Images with no row in {source}", [name for name in names if name not in records])
    return records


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
