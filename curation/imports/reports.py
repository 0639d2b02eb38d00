"""An import's preview and its report, as text and as a table."""

from collections import Counter
from typing import Any

from common.wording import count_of
from datasets.exporters.base import Table
from datasets.importers.base import NAMES_IN_A_NOTE, ImportReport
from datasets.importers.preview import Preview
from datasets.models import Project

MAX_REFUSALS_SHOWN = 50


def describe_report(project: Project, report: ImportReport) -> str:
    counts = [
        f"{count_of(report.added, 'image')} added",
        f"{report.unchanged:,} already there",
    ]
    if report.described:
        counts.append(f"{report.described:,} with metadata")
    if report.regions_added:
        counts.append(f"{count_of(report.regions_added, 'region')} added")
    if report.refused:
        counts.append(f"{len(report.refused):,} refused")
    return "\n".join([f"{project.name}: {', '.join(counts)}.", *_findings(report)])


def describe_preview(preview: Preview) -> str:
    lines = [
        f"{count_of(preview.images, 'image')}: "
        f"{preview.already_here:,} known to be there already, "
        f"{preview.downloads:,} to download, {preview.described:,} with metadata."
    ]
    for row in preview.first_rows:
        years = f"{row['year_from']} to {row['year_to']}" if row["year_from"] is not None else ""
        cells = (row["name"], row["title"], row["artist"], row["date_text"], years, row["gallery"])
        lines.append("  " + " | ".join(filter(None, cells)))
    return "\n".join([*lines, *_findings(preview)])


def findings_table(result: dict[str, Any]) -> Table:
    """From a stored preview or report: every name, where its notes give only the first."""
    rows = [(refusal["name"], f"Refused: {refusal['reason']}") for refusal in result["refused"]]
    rows += [(name, what) for what, names in result["lists"].items() for name in names]
    return Table("import", ("name", "finding"), rows)


def abridged(refused: list[dict[str, str]]) -> list[dict[str, str]]:
    """A cause that many share, such as a host's refusal, comes once and first."""
    counts = Counter(refusal["reason"] for refusal in refused)
    firsts = {refusal["reason"]: refusal["name"] for refusal in reversed(refused)}
    shared = [
        {"name": f"{firsts[reason]} and {count - 1:,} more", "reason": reason}
        for reason, count in counts.most_common()
        if count > NAMES_IN_A_NOTE
    ]
    return shared + [refusal for refusal in refused if counts[refusal["reason"]] <= NAMES_IN_A_NOTE]


def _findings(found: ImportReport | Preview) -> list[str]:
    refusals = abridged(found.refused)
    lines = [f"  Refused {r['name']}: {r['reason']}" for r in refusals[:MAX_REFUSALS_SHOWN]]
    if len(refusals) > MAX_REFUSALS_SHOWN:
        lines.append("  More were refused; `impasto ingest --json` lists them all.")
    return lines + [f"  {note}" for note in found.notes]
