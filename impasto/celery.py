import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "impasto.settings")

app = Celery("impasto")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Celery's "current app" is per thread; this reaches the web server's threads too.
app.set_default()
