"""An https address means that a proxy is in front, since Impasto itself speaks only HTTP."""

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class TrustTheProxy(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        if settings.IMPASTO_IS_BEHIND_PROXY:
            meta = request.META
            # Secure unless it says otherwise, so that a proxy that says nothing causes no loop.
            is_plain = meta.get("HTTP_X_FORWARDED_PROTO") == "http"
            meta["impasto.scheme"] = "http" if is_plain else "https"
            # Only the last is the proxy's own word; a caller can make up the others.
            caller = meta.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip()
            meta["REMOTE_ADDR"] = caller or meta.get("REMOTE_ADDR", "")
