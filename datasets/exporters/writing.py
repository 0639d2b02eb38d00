"""Runs an exporter, checks its counts, and records the study beside its files."""

import json
from typing import Any

from django.utils import timezone

from common.wording import count_of
from datasets.exporters.base import Counts, Dataset, Destination, Format, write_text
from datasets.exporters.destinations import MANIFEST
from datasets.study.files import study_toml


def write_checked(dataset: Dataset, chosen: Format, destination: Destination) -> Counts:
    """Call it inside `snapshot()`."""
    subset, counts = dataset.subset, chosen.write(dataset, destination)
    for what, rows in {"images": subset.images(), "regions": subset.regions()}.items():
        seen, stored = counts[what] + counts.get(f"{what}_left_out", 0), rows.count()
        if seen != stored:
            raise RuntimeError(f"The export saw {seen} {what}; the database has {stored}")
    return counts | {
        "regions_without_outline": subset.regions().filter(outline=None).count(),
        "unreviewed_left_out": subset.count_held_back(),
    }


def write_manifest(dataset: Dataset, destination: Destination, **facts: Any) -> None:
    exported_at = timezone.now().isoformat(timespec="seconds")
    manifest = {"project": dataset.subset.project.name, "exported_at": exported_at, **facts}
    write_text(destination, "study.toml", study_toml(dataset.written_study))
    write_text(destination, MANIFEST, json.dumps(manifest, indent=2))


def omissions(chosen: Format, counts: Counts) -> list[str]:
    """What an export lacks, in sentences."""
    reasons = chosen.omissions | {"unreviewed_left_out": "made by a model and not reviewed"}
    sentences = [
        f"Left out {count_of(counts[key], 'image' if key.startswith('images') else 'region')} "
        f"{reason}."
        for key, reason in reasons.items()
        if counts.get(key)
    ]
    if missing := counts.get("regions_without_outline"):
        sentences.append(f"{missing:,} of the regions had no outline yet.")
    return sentences + chosen.remarks(counts)
