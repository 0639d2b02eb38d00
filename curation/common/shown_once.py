"""A new secret is shown after a redirect, so that reloading its page makes no second one.

It travels in a cookie, since only its hash may be stored.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.encoding import escape_uri_path

COOKIE_SECONDS = 120


def redirect_showing(request: HttpRequest, path: str, name: str, secret: str) -> HttpResponse:
    response = redirect(path)
    response.set_signed_cookie(
        _cookie(name),
        secret,
        salt=_whose(request),
        max_age=COOKIE_SECONDS,
        path=path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Strict",
    )
    return response


def render_showing(
    request: HttpRequest, template: str, context: dict[str, Any], *names: str
) -> HttpResponse:
    """Each of these secrets that has just been made joins the context, under its name."""
    secrets = {
        name: secret
        for name in names
        if (secret := request.get_signed_cookie(_cookie(name), "", salt=_whose(request)))
    }
    response = render(request, template, context | secrets)
    for name in secrets:
        response.delete_cookie(_cookie(name), path=escape_uri_path(request.path))
    add_never_cache_headers(response)
    return response


def _cookie(name: str) -> str:
    return f"impasto-new-{name}"


def _whose(request: HttpRequest) -> str:
    return str(request.user.pk)
