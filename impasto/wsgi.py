import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "impasto.settings")

application = get_wsgi_application()

# The views are loaded now, and not by the first caller. What that made lasts for ever, so the
# garbage collector need never go through it again.
get_resolver().url_patterns  # noqa: B018
gc.freeze()
gc.set_threshold(20_000)
