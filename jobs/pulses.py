"""Which background processes are alive. A busy worker answers no ping, so each has a thread."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from jobs.clock import pull_back
from jobs.models import Pulse

logger = logging.getLogger(__name__)

BEAT = "beat"
EVERY_SECONDS = 20
SILENCE = timedelta(seconds=90)


def start_pulse(roles: Callable[[], Sequence[str]]) -> None:
    def pulse() -> None:
        while True:
            try:
                pulses = [Pulse(role, timezone.now()) for role in roles()]
                Pulse.objects.bulk_create(
                    pulses, update_conflicts=True, unique_fields=["role"], update_fields=["seen_at"]
                )
            except Error as error:
                logger.warning("A pulse was lost: %s", error)
            connection.close()
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=pulse, daemon=True).start()


def silent_roles() -> list[str]:
    pull_back(Pulse.objects.all(), "seen_at")
    recent = Pulse.objects.filter(seen_at__gt=timezone.now() - SILENCE)
    alive = set(recent.values_list("role", flat=True))
    return [role for role in (*settings.QUEUES, BEAT) if role not in alive]
