"""Health checks. They come first, since a load balancer knows neither our name nor HTTPS."""

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from jobs.pulses import silent_roles


def _database() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return ""


def _workers() -> str:
    silent = silent_roles()
    return f"silent: {', '.join(silent)}" if silent else ""


# Each says what is wrong.
PROBES = {"/healthz": _database, "/healthz/workers": _workers}


class Probes(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path not in PROBES:
            return None
        try:
            fault = PROBES[request.path]()
        except Error:
            connection.close()
            fault = "no database"
        return HttpResponse(fault or "ok", "text/plain", status=503 if fault else 200)
