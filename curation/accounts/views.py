"""Signing in and out, and API tokens."""

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from curation.common import sign_in
from curation.common.addresses import site_url
from curation.common.guards import curator
from curation.common.shown_once import redirect_showing, render_showing
from curation.models import ApiToken


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100)


@require_GET
@never_cache
def redeem(request: HttpRequest, secret: str) -> HttpResponse:
    if link := sign_in.redeem_link(secret):
        auth.login(request, link.user)
        return redirect(link.landing)
    if request.user.is_authenticated:
        return redirect("home")
    return render(request, "curation/accounts/signed_out.html", {"link_is_spent": True}, status=403)


def signed_out(request: HttpRequest) -> HttpResponse:
    # An expired session ends a page's polling, and does not pour this page into it.
    response = render(request, "curation/accounts/signed_out.html")
    response["HX-Refresh"] = "true"
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("signed-out")


@login_required(redirect_field_name=None)
def account(request: HttpRequest) -> HttpResponse:
    user, site = curator(request), site_url(request)
    tokens = ApiToken.objects.filter(user=user).order_by("id")
    if request.method != "POST":
        context = {"tokens": tokens, "site_url": site}
        return render_showing(
            request, "curation/accounts/account.html", context, "secret", "sign_in"
        )
    if "link" in request.POST:
        return redirect_showing(
            request, request.path, "sign_in", sign_in.make_link(user, site=site)
        )
    if "revoke" in request.POST:
        for token in tokens:
            if str(token.pk) == request.POST["revoke"]:
                token.delete()
    elif (form := TokenForm(request.POST)).is_valid():
        secret = sign_in.make_token(user, form.cleaned_data["name"])
        return redirect_showing(request, request.path, "secret", secret)
    else:
        messages.error(request, "Give the token a name of up to 100 characters.")
    return redirect("account")
