from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0013_watch_from_here_on")]

    operations = [migrations.RemoveField("question", "doubt")]
