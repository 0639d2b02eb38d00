"""Ties images to the imports that brought them, where a job's own record leaves no doubt.

Commands kept no record, so their images belong to no import.
"""

from django.apps.registry import Apps
from django.db import migrations


def record_earlier_imports(apps: Apps, schema_editor: object) -> None:
    images, imports = (apps.get_model("datasets", name).objects for name in ("Image", "Import"))
    jobs = apps.get_model("jobs", "Job").objects.filter(kind="import")
    for job in jobs.filter(state="done", result__added__gt=0).order_by("id"):
        meanwhile = images.filter(
            project=job.project_id, created_at__range=(job.created_at, job.finished_at)
        )
        # It added that many in that time. If there are no more, they are all its own.
        if meanwhile.count() == job.result["added"]:
            row = imports.create(
                project_id=job.project_id,
                source=job.arguments["source"],
                job_id=job.pk,
                created_at=job.created_at,
                is_finished=True,
            )
            meanwhile.update(imported_in=row)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_imports_and_removals"), ("jobs", "0001_initial")]

    operations = [migrations.RunPython(record_earlier_imports, migrations.RunPython.noop)]
