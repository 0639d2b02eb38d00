"""Signing in and out, and the API token."""

from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from curation import sign_in
from curation.addresses import site_url
from curation.models import ApiToken
from curation.views.access import curator


@require_GET
@never_cache
def redeem(request: HttpRequest, secret: str) -> HttpResponse:
    if link := sign_in.redeem_link(secret):
        auth.login(request, link.user)
        return redirect(link.landing)
    if request.user.is_authenticated:
        return redirect("home")
    return render(request, "curation/signed_out.html", {"link_is_spent": True}, status=403)


def signed_out(request: HttpRequest) -> HttpResponse:
    # An expired session ends a page's polling, and does not pour this page into it.
    response = render(request, "curation/signed_out.html")
    response["HX-Refresh"] = "true"
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("signed-out")


@login_required(redirect_field_name=None)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, secret = curator(request), ""
    if "replace" in request.POST:
        secret = sign_in.replace_token(user)
    elif "revoke" in request.POST:
        sign_in.revoke_token(user)
    token = ApiToken.objects.filter(user=user).first()
    context = {"token": token, "secret": secret, "site_url": site_url(request)}
    return render(request, "curation/account.html", context)
