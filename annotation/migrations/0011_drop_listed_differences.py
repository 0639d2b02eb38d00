import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_point_sentences_at_workers")]

    operations = [
        migrations.RemoveField("campaign", "differences"),
        migrations.AlterField(
            model_name="difference",
            name="campaign",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="differences",
                to="annotation.campaign",
            ),
        ),
    ]
