"""A line for each request. It names the route and never the address, which may hold a secret."""

import logging
import time

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from impasto.web import Handler

logger = logging.getLogger("impasto.requests")


def route_of(request: HttpRequest) -> str:
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def log_requests(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        response = get_response(request)
        log_request(request.method or "", route_of(request), response.status_code, began)
        return response

    return respond


def log_request(method: str, route: str, status: int, began: float) -> None:
    ms = round(1000 * (time.perf_counter() - began), 1)
    logger.info("request", extra={"method": method, "route": route, "status": status, "ms": ms})


class WithoutSecrets(logging.Filter):
    """Django names the address of a request that failed."""

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(request := vars(record).pop("request", None), HttpRequest):
            record.msg = record.getMessage().replace(request.path, route_of(request))
            record.args = ()
        return True
