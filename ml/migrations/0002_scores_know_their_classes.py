from typing import Any

from django.db import migrations


def add_class_ids(apps: Any, schema_editor: Any) -> None:
    """Scores list the classes of the moment: those of the training, unless the study changed."""
    for version in apps.get_model("ml", "ModelVersion").objects.only(
        "project", "kind", "class_ids", "scores"
    ):
        for scores in filter(None, version.scores.values()):
            if len(scores["classes"]) == len(version.class_ids):
                scores["class_ids"] = version.class_ids
            else:
                ids = _ids_by_name(apps, version)
                # One that has been renamed as well cannot be traced, and gets an id that none has.
                named = enumerate(scores["classes"], start=1)
                scores["class_ids"] = [ids.get(name, -place) for place, name in named]
        version.save(update_fields=["scores"])


def _ids_by_name(apps: Any, version: Any) -> dict[str, int]:
    """A live label wins a name that a removed one has too."""
    if version.kind == "fine":
        rows = apps.get_model("datasets", "FineLabel").objects.order_by("-retired")
        rows = rows.filter(material__project=version.project_id).select_related("material")
        return {f"{row.material.name} · {row.name}": row.pk for row in rows}
    rows = apps.get_model("datasets", "Material").objects.filter(project=version.project_id)
    return dict(rows.order_by("-retired").values_list("name", "id"))


class Migration(migrations.Migration):
    dependencies = [("ml", "0001_initial")]

    operations = [migrations.RunPython(add_class_ids, migrations.RunPython.noop)]
