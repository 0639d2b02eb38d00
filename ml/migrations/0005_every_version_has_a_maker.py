from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ml", "0004_makers_of_versions")]

    operations = [
        migrations.AlterField(
            "modelversion",
            "maker",
            models.ForeignKey(
                "datasets.maker",
                models.PROTECT,
                related_name="+",
                db_index=False,
                help_text="What its labels carry",
            ),
        )
    ]
