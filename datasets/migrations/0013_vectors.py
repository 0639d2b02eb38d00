import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0012_drop_drawn_in"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImageVector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=40)),
                ("numbers", models.BinaryField(help_text="Little-endian float16")),
            ],
        ),
        migrations.CreateModel(
            name="RegionVector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=40)),
                ("numbers", models.BinaryField(help_text="Little-endian float16")),
            ],
        ),
        migrations.AddField(
            model_name="image",
            name="vector_owed",
            field=models.BooleanField(
                db_default=True, default=True, help_text="The index has not seen these pixels"
            ),
        ),
        migrations.AddField(
            model_name="region",
            name="vector_owed",
            field=models.BooleanField(
                db_default=True,
                default=True,
                help_text="The index has not seen what is in this box",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("vector_owed", True)),
                fields=["project", "id"],
                name="image_vector_owed",
            ),
        ),
        migrations.AddIndex(
            model_name="region",
            index=models.Index(
                condition=models.Q(
                    ("vector_owed", True),
                    models.Q(("origin", "model"), _negated=True),
                    models.Q(("review", "rejected"), _negated=True),
                ),
                fields=["project", "id"],
                name="region_vector_owed",
            ),
        ),
        migrations.AddField(
            model_name="imagevector",
            name="image",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="vectors",
                to="datasets.image",
            ),
        ),
        migrations.AddField(
            model_name="imagevector",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="datasets.project",
            ),
        ),
        migrations.AddField(
            model_name="regionvector",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="datasets.project",
            ),
        ),
        migrations.AddField(
            model_name="regionvector",
            name="region",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="vectors",
                to="datasets.region",
            ),
        ),
        migrations.AddIndex(
            model_name="imagevector",
            index=models.Index(fields=["project", "model", "id"], name="image_vector_by_project"),
        ),
        migrations.AddConstraint(
            model_name="imagevector",
            constraint=models.UniqueConstraint(fields=("image", "model"), name="one_image_vector"),
        ),
        migrations.AddIndex(
            model_name="regionvector",
            index=models.Index(fields=["project", "model", "id"], name="region_vector_by_project"),
        ),
        migrations.AddConstraint(
            model_name="regionvector",
            constraint=models.UniqueConstraint(
                fields=("region", "model"), name="one_region_vector"
            ),
        ),
    ]
