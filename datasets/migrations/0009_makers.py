from django.db import migrations, models


def maker_key() -> "models.ForeignKey[models.Model | None, models.Model | None]":
    return models.ForeignKey(
        "datasets.maker", models.PROTECT, null=True, related_name="+", db_index=False
    )


class Migration(migrations.Migration):
    dependencies = [("datasets", "0008_study_revision")]

    operations = [
        migrations.CreateModel(
            name="Maker",
            fields=[
                (
                    "name",
                    models.CharField(
                        help_text="Such as “detector v3”",
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True, help_text="Of the model behind it, if any", max_length=20
                    ),
                ),
                ("is_corrected", models.BooleanField(default=False, help_text="By a curator")),
            ],
        ),
        migrations.AddField("region", "maker", maker_key()),
        migrations.AddField("region", "fine_maker", maker_key()),
        migrations.AddField("outline", "maker", maker_key()),
    ]
