from typing import Any

from django.db import migrations
from django.db.models import F, Max
from django.db.models.functions import Greatest


def forwards(apps: Any, schema_editor: Any) -> None:
    """An upgrade changes no label, so no earlier page can be set aside. Disputes stay listed."""
    saved = apps.get_model("annotation", "Page").objects.filter(state="submitted")
    standings = apps.get_model("annotation", "Standing").objects
    standings.update(watched_after_id=saved.aggregate(last=Max("id", default=0))["last"])
    doubted = apps.get_model("annotation", "Question").objects.filter(doubt__gte=0.9)
    doubted.update(probability=Greatest(1 - F("doubt"), 0.001))


class Migration(migrations.Migration):
    dependencies = [("annotation", "0012_learning")]

    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
