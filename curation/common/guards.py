"""Lets a page be seen only by those whose access to the project is enough."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.forms import Form
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from common.errors import Refusal
from curation.common.access import Access, find_access
from curation.common.embargo import Embargo, embargo_for
from curation.common.remembering import StillWorking, impatiently
from curation.common.uses import Uses, uses_of
from datasets.images.files import CACHED_SECONDS
from datasets.labels import history
from datasets.models import Project

View = Callable[..., HttpResponseBase]
# One that returns nothing goes back to the page that it was called from.
ProjectView = Callable[..., HttpResponseBase | None]


class ProjectRequest(HttpRequest):
    access: Access
    # What is withheld from them. It is worked out once, when it is first asked for.
    embargo: Embargo
    # This too is worked out only if it is asked for.
    uses: Uses
    # For a curator's page: the project's revision from before the page read any label.
    revision: int


def curator(request: HttpRequest) -> User:
    return cast(User, request.user)


def first_problem(form: Form) -> str:
    field, problems = next(iter(form.errors.items()))
    return f"{field.capitalize()}: {problems[0]}"


def decider(request: HttpRequest, project: Project) -> history.Decider:
    """A page that has refreshed a part of itself sends that part's revision too."""
    seen = [int(n) for n in request.POST.getlist("seen") if n.isdecimal() and len(n) < 19]
    return history.Decider(project, curator(request), max(seen, default=0))


def open_to(least: Access, *, is_button: bool = False) -> Callable[[ProjectView], View]:
    """Turns the address's slug into the project, and a refusal into a message on the page."""

    def decorate(view: ProjectView) -> View:
        @wraps(view)
        def guarded(request: ProjectRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            found = find_access(request.user, slug, request.resolver_match)
            if found is None or found[1] < least:
                if not request.user.is_authenticated:
                    return redirect("signed-out")
                # 403 would confirm that a private project exists.
                raise PermissionDenied if found else Http404
            project, request.access = found
            request.embargo = cast(Embargo, SimpleLazyObject(lambda: embargo_for(*found)))
            request.uses = cast(Uses, SimpleLazyObject(lambda: uses_of(project)))
            if request.access.can_curate:
                request.revision = history.revision(project)
            try:
                with impatiently() if _is_a_visit(request) else nullcontext():
                    response = view(request, project, **kwargs) or go_back(request, project)
                return _outdating_pictures(response, request, project)
            except StillWorking:
                return _waiting_page(request, project)
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return go_back(request, project)

        return require_POST(guarded) if is_button else guarded

    return decorate


def _is_a_visit(request: HttpRequest) -> bool:
    """By a browser, which will load the page again when it is told to."""
    return request.method == "GET" and "text/html" in request.headers.get("Accept", "")


def _waiting_page(request: HttpRequest, project: Project) -> HttpResponseBase:
    # Any messages are kept for the page itself.
    context = {"project": project, "messages": ()}
    response = render(request, "curation/common/waiting.html", context, status=202)
    response["Refresh"], response["Cache-Control"] = "0", "no-store"
    return response


def _outdating_pictures(
    response: HttpResponseBase, request: HttpRequest, project: Project
) -> HttpResponseBase:
    """Browsers keep pictures for a day, but only under the same cookies (`Vary: Cookie`)."""
    name, count = f"pictures-{project.pk}", str(project.pictures_remade)
    if request.COOKIES.get(name, "0") != count:
        response.set_cookie(name, count, max_age=CACHED_SECONDS, httponly=True, samesite="Lax")
    return response


public_view = open_to(Access.PUBLIC)
project_view = open_to(Access.CURATOR)
owner_view = open_to(Access.OWNER)
project_button = open_to(Access.CURATOR, is_button=True)
owner_button = open_to(Access.OWNER, is_button=True)


def go_back(request: HttpRequest, project: Project) -> HttpResponseBase:
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    return redirect(referrer if is_ours else project)
