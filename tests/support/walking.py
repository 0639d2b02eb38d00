"""Asks every address of the site, with every method."""

from django.core.cache import caches
from django.db import transaction

from benchmarks.everything.addresses import address


def replies(client, route, rows):
    """To each method that the route has. Whatever one changes is rolled back."""
    methods = (
        ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS") if "api/" in route else ("GET", "POST")
    )
    cookies = client.cookies.output()
    for method in methods:
        caches["rates"].clear()
        with transaction.atomic():
            body = {"data": "{}", "content_type": "application/json"} if "api/" in route else {}
            reply = client.generic(method, address(route, rows), **body)
            transaction.set_rollback(True)
        client.cookies.load(cookies.replace("Set-Cookie: ", ""))
        if reply.status_code != 405:
            yield method, reply
