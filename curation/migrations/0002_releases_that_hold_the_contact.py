from django.apps.registry import Apps
from django.db import migrations, models


def mark_releases(apps: Apps, schema_editor: object) -> None:
    """Every release so far, of each project that has or has had a contact."""
    projects = apps.get_model("datasets", "Project").objects
    versions = apps.get_model("annotation", "ConsentVersion").objects
    consents = [
        *projects.values_list("id", "rules_document__consent"),
        *versions.values_list("project", "document"),
    ]
    with_contact = {project_id for project_id, consent in consents if consent.get("contact")}
    made = apps.get_model("curation", "Release").objects.exclude(made_at=None)
    made.filter(project__in=with_contact).update(may_hold_contact=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial"), ("curation", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="release",
            name="may_hold_contact",
            field=models.BooleanField(
                default=False,
                help_text="Made by a version that put the consent contact in its archive",
            ),
        ),
        migrations.RunPython(mark_releases, migrations.RunPython.noop),
    ]
