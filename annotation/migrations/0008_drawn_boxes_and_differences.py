import django.db.models.deletion
from django.db import migrations, models


def row_id() -> models.BigAutoField:
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_pages_and_tasks"), ("datasets", "0008_study_revision")]

    operations = [
        migrations.AddField(
            model_name="campaignevent",
            name="reason",
            field=models.TextField(blank=True, help_text="The curator's, about that worker"),
        ),
        migrations.AddField(
            model_name="campaignevent",
            name="worker",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="annotation.worker",
            ),
        ),
        migrations.CreateModel(
            name="Difference",
            fields=[
                ("id", row_id()),
                ("what", models.TextField()),
                (
                    "stranger_id",
                    models.TextField(blank=True, help_text="If no worker here has that account"),
                ),
                # It gets its related name once the campaign's field of that name has gone.
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.campaign",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.worker",
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.CreateModel(
            name="DrawnBox",
            fields=[
                ("id", row_id()),
                (
                    "instance",
                    models.PositiveSmallIntegerField(help_text="Its place in the answer, from 0"),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="annotation.answer",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="drawn_boxes",
                        to="datasets.region",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "drawn boxes",
                "constraints": [
                    models.UniqueConstraint(fields=("region", "answer"), name="one_box_each")
                ],
            },
        ),
    ]
