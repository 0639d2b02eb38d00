from django.apps.registry import Apps
from django.db import migrations


def give_versions_their_makers(apps: Apps, schema_editor: object) -> None:
    versions = apps.get_model("ml", "ModelVersion").objects
    makers = apps.get_model("datasets", "Maker").objects
    for kind, number in list(versions.values_list("kind", "number").distinct()):
        maker, _ = makers.get_or_create(name=f"{kind} v{number}", defaults={"kind": kind})
        versions.filter(kind=kind, number=number).update(maker=maker.pk)


def name_the_kind_that_mapped(apps: Apps, schema_editor: object) -> None:
    """So that the Models page still finds those jobs."""
    apps.get_model("jobs", "Job").objects.filter(kind="map").update(arguments={"kind": "materials"})


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial"), ("ml", "0003_version_maker")]

    operations = [
        migrations.RunPython(give_versions_their_makers, migrations.RunPython.noop),
        migrations.RunPython(name_the_kind_that_mapped, migrations.RunPython.noop),
    ]
