"""The content security policy: pages run no script but our own files, and call no other site."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# Without form-action, since a finished task is posted to its marketplace.
POLICY = "; ".join(
    [
        "default-src 'self'",
        "img-src 'self' data: blob:",
        # Hues and the lengths of bars are style attributes.
        "style-src 'self' 'unsafe-inline'",
        # OpenSeadragon decodes tiles in a worker that it makes itself.
        "worker-src blob:",
        "object-src 'none'",
        "base-uri 'none'",
    ]
)


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response["Content-Security-Policy"] = POLICY
        return response
