from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0011_no_makers_as_text"), ("annotation", "0009_copy_drawn_boxes")]

    operations = [migrations.RemoveField("region", "drawn_in")]
