from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0011_no_makers_as_text"),
        ("ml", "0002_scores_know_their_classes"),
    ]

    operations = [
        migrations.AddField(
            "modelversion",
            "maker",
            models.ForeignKey(
                "datasets.maker",
                models.PROTECT,
                null=True,
                related_name="+",
                db_index=False,
                help_text="What its labels carry",
            ),
        )
    ]
