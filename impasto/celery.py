import os
import sys

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "impasto.settings")

# Celery puts the current folder first on the path, where a user's `datasets.py` would shadow ours.
_path = sys.path.copy()
app = Celery("impasto")
sys.path[:] = _path
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Celery's "current app" is per thread; this reaches the web server's threads too.
app.set_default()
