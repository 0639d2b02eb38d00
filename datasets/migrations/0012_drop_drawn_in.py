from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0008_study_revision"), ("annotation", "0009_copy_drawn_boxes")]

    operations = [migrations.RemoveField("region", "drawn_in")]
