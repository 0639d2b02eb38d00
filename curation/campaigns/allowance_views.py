"""The operator's page of what each curator may spend on the marketplaces."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.ledger import allowances
from annotation.marketplaces import REMOTE
from annotation.models import Allowance
from annotation.money import ZERO
from curation.campaigns.form import BAD_AMOUNT, amount_field
from curation.common.guards import curator
from datasets.models import Member


def _spenders() -> QuerySet[User]:
    curating = Member.objects.exclude(role=Member.Role.VIEWER).values("user")
    is_listed = Q(pk__in=curating) | Q(pk__in=Allowance.objects.values("user"))
    return User.objects.filter(is_listed, is_staff=False).order_by("username")


class AllowanceForm(forms.Form):
    user = forms.ModelChoiceField(_spenders())
    marketplace = forms.ChoiceField(choices=[(name, name) for name in REMOTE])
    amount = amount_field(required=False)


@login_required(redirect_field_name=None)
def allowance_list(request: HttpRequest) -> HttpResponse:
    if allowances.is_limited(curator(request)):
        raise PermissionDenied
    if request.method == "POST":
        _set_allowance(request)
        return redirect("allowances")
    users, known = list(_spenders()), allowances.statements(Allowance.objects.all())
    tables = [
        (market, [(user, known.get((user.pk, name), allowances.Statement())) for user in users])
        for name, market in REMOTE.items()
        if not market.missing_settings()
    ]
    return render(request, "curation/campaigns/allowances.html", {"tables": tables})


def _set_allowance(request: HttpRequest) -> None:
    form = AllowanceForm(request.POST)
    if not form.is_valid():
        messages.error(request, BAD_AMOUNT)
        return
    user, market = form.cleaned_data["user"], REMOTE[form.cleaned_data["marketplace"]]
    allowances.allow(user, market, form.cleaned_data["amount"] or ZERO)
    messages.success(request, allowances.describe(user, market))
