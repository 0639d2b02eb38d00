from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_record_evidence_of_presence"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("state", "open")),
                fields=["project", "image", "material", "stage"],
                name="question_open_by_image",
            ),
        ),
    ]
