"""Curators sign in, and see only the projects that they belong to."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme

from datasets.models import Project
from jobs.errors import Refusal

View = Callable[..., HttpResponseBase]


def curator(request: HttpRequest) -> User:
    return cast(User, request.user)


def member_project(user: User, slug: str) -> Project:
    """404 rather than 403, which would confirm that the project exists."""
    return get_object_or_404(Project, slug=slug, members__user=user)


def project_view(view: View) -> View:
    """Turns the address's slug into the project, and a refusal into a message on the page."""

    @login_required(redirect_field_name=None)
    @wraps(view)
    def guarded(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        project = member_project(curator(request), slug)
        try:
            return view(request, project, **kwargs)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return go_back(request, project)

    return guarded


def go_back(request: HttpRequest, project: Project) -> HttpResponseBase:
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    return redirect(referrer if is_ours else project)
