"""The content security policy: pages run no script but our own files, and call no other site."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from impasto.web import Handler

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


def content_security_policy(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return respond
