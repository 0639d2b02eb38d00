from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_evidence_of_presence"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="pictures_remade",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                help_text="Counts repairs, after which browsers must fetch again",
            ),
        ),
    ]
