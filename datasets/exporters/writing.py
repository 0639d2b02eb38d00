"""Runs an exporter, checks its counts, and records the study beside its files."""

import json
from typing import Any

from django.utils import timezone

from datasets.exporters import EXPORTERS
from datasets.exporters.base import Dataset, Destination
from datasets.exporters.destinations import MANIFEST
from datasets.study.files import study_toml


def write_export(dataset: Dataset, format_name: str, destination: Destination) -> dict[str, Any]:
    """Call it inside `snapshot()`. Returns the counts."""
    counts = EXPORTERS[format_name](dataset, destination)
    expected = {"images": dataset.images().count(), "regions": dataset.regions().count()}
    for what, count in expected.items():
        if counts[what] != count:
            raise RuntimeError(f"The export holds {counts[what]} {what}; the database has {count}")
    counts["regions_without_outline"] = dataset.regions().filter(outline=None).count()

    manifest = {
        "project": dataset.project.name,
        "format": format_name,
        "exported_at": timezone.now().isoformat(timespec="seconds"),
        "counts": counts,
    }
    with destination.open("study.toml") as file:
        file.write(study_toml(dataset.study).encode())
    with destination.open(MANIFEST) as file:
        file.write(json.dumps(manifest, indent=2).encode())
    return counts
