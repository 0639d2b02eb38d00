"""An https address means that a proxy is in front, since Impasto itself speaks only HTTP."""

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from impasto.web import Handler


def trust_the_proxy(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        if settings.IMPASTO_IS_BEHIND_PROXY:
            meta = request.META
            # Secure unless it says otherwise, so that a proxy that says nothing causes no loop.
            meta["wsgi.url_scheme"] = (
                "http" if meta.get("HTTP_X_FORWARDED_PROTO") == "http" else "https"
            )
            # Only the last is the proxy's own word; a caller can make up the others.
            caller = meta.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip()
            meta["REMOTE_ADDR"] = caller or meta.get("REMOTE_ADDR", "")
        return get_response(request)

    return respond
