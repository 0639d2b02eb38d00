"""Whether this is the deployed set-up, whose processes share services and nothing else."""

from django.conf import settings
from django.db import connection

from common.errors import Refusal


def has_shared_services() -> bool:
    return connection.vendor == "postgresql" and bool(settings.REDIS_URL)


def require_shared_services() -> None:
    if not has_shared_services():
        raise Refusal(
            "Separate processes need DATABASE_URL and REDIS_URL; see docs/guides/deploy.md. "
            "`impasto up` runs everything without them."
        )
