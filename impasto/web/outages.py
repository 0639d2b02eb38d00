"""While the database or the disk is out, callers are told to try again, and then they can."""

import logging
import select
from typing import Any

from django.core.signals import request_started
from django.db import connection
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from common.outages import is_outage
from impasto.web import refusal

logger = logging.getLogger(__name__)


class Outages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return try_again(request, error) if is_outage(error) else None


def try_again(request: HttpRequest, outage: Exception) -> HttpResponse:
    logger.error("A request met an outage", exc_info=outage)
    text = "The site cannot reach its data just now. What was saved is safe; try again shortly."
    return refusal(request, 503, text, retry_after=5)


@receiver(request_started)
def drop_dead_connection(**kwargs: Any) -> None:
    """An idle connection has something to read only if the server has hung up."""
    if (
        connection.vendor == "postgresql"
        and connection.connection
        and not connection.in_atomic_block
    ):
        watch = select.poll()
        watch.register(connection.connection, select.POLLIN)
        if watch.poll(0):
            connection.close()
