"""Gives a row to each maker that a label names, or that undoing a decision would bring back."""

import re
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

# (table, its text, its key)
COLUMNS = [
    ("Region", "model_version", "maker"),
    ("Region", "fine_version", "fine_maker"),
    ("Outline", "method", "maker"),
]
# What a snapshot calls the fine label's maker, and what its outline calls its own.
AS_TEXT, AS_KEYS = ("fine_version", "method"), ("fine_maker_id", "maker_id")


def to_keys(apps: Apps, schema_editor: object) -> None:
    names = _reword_snapshots(apps, AS_TEXT, AS_KEYS, nobody=None)
    for table, text, key in COLUMNS:
        named = apps.get_model("datasets", table).objects.exclude(**{text: ""})
        names.update(named.values_list(text, flat=True).distinct())
        # Foreign keys are checked at the commit.
        named.update(**{key: F(text)})
    maker = apps.get_model("datasets", "Maker")
    makers = (
        maker(
            name=name,
            kind=version[1] if (version := re.match(r"(.{1,20}?) v[0-9]", name)) else "",
            is_corrected=bool(re.search(r"(^|, )corrected$", name)),
        )
        for name in names
    )
    maker.objects.bulk_create(makers, ignore_conflicts=True)


def to_text(apps: Apps, schema_editor: object) -> None:
    _reword_snapshots(apps, AS_KEYS, AS_TEXT, nobody="")
    for table, text, key in COLUMNS:
        apps.get_model("datasets", table).objects.exclude(**{key: None}).update(**{text: F(key)})


def _reword_snapshots(
    apps: Apps, old: tuple[str, str], new: tuple[str, str], *, nobody: str | None
) -> set[str]:
    """Returns the makers that they name."""
    changes, names = apps.get_model("datasets", "Change").objects, set[Any]()
    affected = changes.filter(before__has_any_keys=[old[0], "outline"])
    ids = iter(list(affected.values_list("id", flat=True)))
    while batch := list(changes.filter(pk__in=list(islice(ids, 500)))):
        for change in batch:
            holders = change.before, change.before.get("outline") or {}
            for holder, was, becomes in zip(holders, old, new, strict=True):
                if was in holder:
                    holder[becomes] = holder.pop(was) or nobody
                    names.add(holder[becomes])
        changes.bulk_create(
            batch, update_conflicts=True, unique_fields=["id"], update_fields=["before"]
        )
    return names - {nobody}


class Migration(migrations.Migration):
    dependencies = [("datasets", "0009_makers")]

    operations = [migrations.RunPython(to_keys, to_text)]
