from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0010_makers_from_their_names")]

    operations = [
        migrations.RemoveField("region", "model_version"),
        migrations.RemoveField("region", "fine_version"),
        migrations.RemoveField("outline", "method"),
    ]
