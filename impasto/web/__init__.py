"""Middleware: what every request passes through before it reaches a view."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]


def refusal(request: HttpRequest, status: int, text: str, *, retry_after: int = 0) -> HttpResponse:
    headers = {"Retry-After": str(retry_after)} if retry_after else {}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": text}, status=status, headers=headers)
    return HttpResponse(text, "text/plain; charset=utf-8", status=status, headers=headers)
