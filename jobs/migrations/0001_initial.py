import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("role", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("title", models.CharField(max_length=200)),
                ("queue", models.CharField(max_length=20)),
                ("project_id", models.BigIntegerField()),
                ("arguments", models.JSONField(default=dict)),
                (
                    "exclusive",
                    models.BooleanField(
                        default=False, help_text="One active job per kind and project"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("result", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True, help_text="One line for the curator")),
                (
                    "log",
                    models.TextField(
                        blank=True, help_text="The traceback of a failure, for the operator"
                    ),
                ),
                ("cancel_requested", models.BooleanField(default=False)),
                ("attempt_token", models.UUIDField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("heartbeat_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project_id", "kind", "id"], name="job_by_project"),
                    models.Index(fields=["state", "heartbeat_at"], name="job_by_state"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("exclusive", True), ("finished_at", None)),
                        fields=("project_id", "kind"),
                        name="one_exclusive_job",
                    )
                ],
            },
        ),
    ]
