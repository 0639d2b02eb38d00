from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0013_vectors"),
    ]

    operations = [
        migrations.AddField(
            model_name="presence",
            name="is_pictured",
            field=models.BooleanField(default=False, help_text="The picture's prior helped it"),
        ),
        migrations.AddField(
            model_name="presence",
            name="probability",
            field=models.FloatField(help_text="That `by_votes` is right", null=True),
        ),
        migrations.AddField(
            model_name="region",
            name="fine_is_pictured",
            field=models.BooleanField(default=False, help_text="The picture's prior helped it"),
        ),
        migrations.AddField(
            model_name="region",
            name="fine_probability",
            field=models.FloatField(help_text="That the votes' outcome is right", null=True),
        ),
    ]
