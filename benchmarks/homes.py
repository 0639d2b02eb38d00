"""Scratch installations, so that no benchmark touches anyone's data."""

import os
from pathlib import Path

import django
from django.core.management import call_command


def start_django(home: Path, database_url: str = "", **environment: str) -> None:
    """Import the apps' modules only after this."""
    os.environ.pop("REDIS_URL", None)
    os.environ.pop("IMPASTO_S3_BUCKET", None)
    os.environ.update(
        IMPASTO_HOME=str(home), DATABASE_URL=database_url, DJANGO_SETTINGS_MODULE="impasto.settings"
    )
    # It would take the cores from what is being measured.
    os.environ.update({"IMPASTO_SEARCH_INDEX": "0"} | environment)
    django.setup()
    call_command("migrate", verbosity=0)
