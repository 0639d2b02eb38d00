"""What an import would do, for somebody to look at before it starts."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from datasets.importers.images import hashes_by_stamp
from datasets.importers.planning import Plan
from datasets.models import Project

SHOWN_FIELDS = ("title", "artist", "date_text", "year_from", "year_to", "gallery", "licence")
ROWS_SHOWN = 8


@dataclass(frozen=True)
class Preview:
    images: int
    # Known without reading them. The import may find more.
    already_here: int
    downloads: int
    described: int
    # By field: in how many records it is not empty.
    filled: dict[str, int]
    first_rows: list[dict[str, Any]]
    refused: list[dict[str, str]]
    notes: list[str]
    lists: dict[str, list[str]]
    encodings_wanted: list[str]


def preview_of(plan: Plan, project: Project | None) -> Preview:
    stamps = hashes_by_stamp(project) if project else {}
    new = [file for file in plan.images if (file.name, file.stamp) not in stamps]
    named = plan.named_records()
    filled = Counter(field for _, record in named for field, value in record.items() if value)
    return Preview(
        images=len(plan.images),
        already_here=len(plan.images) - len(new),
        downloads=sum(file.is_remote for file in new),
        described=sum(bool(record) for _, record in named),
        filled={field: filled[field] for field in SHOWN_FIELDS},
        first_rows=[
            {"name": name} | {field: record.get(field) for field in SHOWN_FIELDS}
            for name, record in named[:ROWS_SHOWN]
        ],
        refused=plan.report.refused,
        notes=plan.report.notes,
        lists=plan.report.lists,
        encodings_wanted=plan.report.encodings_wanted,
    )
