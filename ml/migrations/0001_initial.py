import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("number", models.PositiveIntegerField()),
                ("key", models.UUIDField(default=uuid.uuid4, help_text="Names its files")),
                ("is_automatic", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("method", models.CharField(max_length=20)),
                ("seed", models.PositiveIntegerField(default=0)),
                (
                    "overrides",
                    models.JSONField(default=dict, help_text="Settings that were asked for"),
                ),
                ("last_region_id", models.BigIntegerField(help_text="Later regions are new to it")),
                ("settings", models.JSONField(default=dict)),
                (
                    "class_ids",
                    models.JSONField(default=list, help_text="In the order of its classes"),
                ),
                (
                    "data",
                    models.JSONField(
                        default=dict, help_text="How many images and regions it learns from"
                    ),
                ),
                ("hardware", models.CharField(blank=True, max_length=100)),
                ("phase", models.CharField(blank=True, max_length=60)),
                ("losses", models.JSONField(default=list, help_text="Of each step")),
                ("seconds", models.FloatField(default=0, help_text="Of preparing and training")),
                ("scores", models.JSONField(default=dict, help_text="By split, as of `ready_at`")),
                (
                    "samples",
                    models.JSONField(default=list, help_text="Some predictions on val images"),
                ),
                (
                    "analyses",
                    models.JSONField(default=list, help_text="Tables, if a curator has run them"),
                ),
                ("ready_at", models.DateTimeField(null=True)),
                ("is_current", models.BooleanField(default=False)),
                (
                    "verdict",
                    models.TextField(blank=True, help_text="Why it did or did not become current"),
                ),
                ("densify_owed", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_versions",
                        to="datasets.project",
                    ),
                ),
                (
                    "started_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ml.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MaterialMap",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="material_map",
                        serialize=False,
                        to="datasets.image",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="maps",
                        to="ml.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("box_xyxy", models.JSONField(help_text="The region's, at the time")),
                (
                    "evidence",
                    models.JSONField(
                        help_text="Grad-CAM, as rows over the box, scaled to its peak"
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.finelabel",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cues",
                        to="datasets.region",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cues",
                        to="ml.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MaterialShare",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("share", models.FloatField()),
                (
                    "map",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="ml.materialmap",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.material",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["material", "share"], name="share_by_material")],
                "constraints": [
                    models.UniqueConstraint(fields=("map", "material"), name="one_share")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("project", "kind", "number"), name="one_model_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)),
                fields=("project", "kind"),
                name="one_current_model",
            ),
        ),
        migrations.AddConstraint(
            model_name="cue",
            constraint=models.UniqueConstraint(fields=("region", "version"), name="one_cue"),
        ),
    ]
