from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0007_displaced_guesses")]

    operations = [migrations.RenameField("project", "revision", "study_revision")]
