from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_allowances_and_content_warnings"),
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
