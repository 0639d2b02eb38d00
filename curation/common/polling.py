import hashlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe


def render_live(
    request: HttpRequest, page: str, fragment: str, context: dict[str, Any]
) -> HttpResponse:
    """A page with a part that htmx keeps fresh.

    A poll that would change nothing gets 204, so that focus and selection are left alone. With
    `is_final` in the context, the polling stops.
    """
    # Without the request the fragment holds no CSRF token, which differs on every render.
    html = render_to_string(fragment, context)
    live = {"live": mark_safe(html), "live_version": hashlib.sha256(html.encode()).hexdigest()[:16]}
    if "HX-Request" not in request.headers:
        return render(request, page, context | live)
    if request.GET.get("version") == live["live_version"]:
        return HttpResponse(status=204)
    return render(request, "curation/common/_live.html", context | live)
