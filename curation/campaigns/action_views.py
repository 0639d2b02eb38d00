"""The buttons on a campaign's page."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.campaigns import invited, steering, wages
from annotation.ledger import reconciling
from annotation.marketplaces import MARKETPLACES
from annotation.models import Campaign, Payment, Task
from common.errors import Refusal
from curation.campaigns.form import read_amount
from curation.common.guards import curator, project_view
from datasets.models import Project

Action = Callable[..., None]


@require_POST
@project_view
def steer(request: HttpRequest, project: Project, campaign_id: int, act: Action) -> HttpResponse:
    campaign = _campaign(project, campaign_id)
    act(campaign, curator=curator(request))
    return redirect(campaign)


@require_POST
@project_view
def resume(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    campaign, accepts = _campaign(project, campaign_id), "accepts_one_vote" in request.POST
    steering.resume(campaign, curator=curator(request), accepts_one_vote=accepts)
    return redirect(campaign)


@require_POST
@project_view
def top_up(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    campaign = _campaign(project, campaign_id)
    amount, seen = _amount(request, "amount"), _amount(request, "seen_amount")
    steering.top_up(campaign, amount=amount, seen_budget=seen, curator=curator(request))
    return redirect(campaign)


@require_POST
@project_view
def top_up_wages(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    campaign = _campaign(project, campaign_id)
    wages.pay_top_up(campaign, seen_cost=_amount(request, "seen_amount"), curator=curator(request))
    return redirect(campaign)


@require_POST
@project_view
def end_payout(
    request: HttpRequest, project: Project, campaign_id: int, is_paid: bool
) -> HttpResponse:
    campaign, seen = _campaign(project, campaign_id), _amount(request, "seen_amount")
    invited.end_payout(campaign, is_paid=is_paid, seen_total=seen, curator=curator(request))
    return redirect(campaign)


@require_POST
@project_view
def reconcile(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    campaign = get_object_or_404(project.campaigns.remote(), pk=campaign_id)
    reconciling.start(campaign)
    return redirect(campaign)


@require_POST
@project_view
def decide(request: HttpRequest, project: Project, act: Action, **ids: int) -> HttpResponse:
    subject = _subject(project, **ids)
    act(subject, curator=curator(request))
    return redirect(subject.campaign)


@project_view
def decide_with_reason(
    request: HttpRequest, project: Project, act: Action, verb: str, **ids: int
) -> HttpResponse:
    """On a page of its own, where no refresh can wipe what is being typed."""
    subject, reason = _subject(project, **ids), request.POST.get("reason", "")
    context: dict[str, Any] = {
        "project": project,
        "subject": subject,
        "task": subject.task if isinstance(subject, Payment) else subject,
        "market": MARKETPLACES[subject.campaign.marketplace],
        "verb": verb,
        "reason": reason,
    }
    if request.method == "POST":
        try:
            act(subject, curator=curator(request), reason=reason)
            return redirect(subject.campaign)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
    return render(request, "curation/campaigns/reason.html", context)


def _campaign(project: Project, campaign_id: int) -> Campaign:
    return get_object_or_404(project.campaigns, pk=campaign_id)


def _subject(project: Project, *, task_id: int = 0, payment_id: int = 0) -> Task | Payment:
    if task_id:
        return get_object_or_404(Task, pk=task_id, campaign__project=project)
    return get_object_or_404(Payment, pk=payment_id, campaign__project=project)


def _amount(request: HttpRequest, name: str) -> Decimal:
    most = Decimal(10**12) if name == "seen_amount" else Decimal(10**6)
    return read_amount(request.POST.get(name), most=most)
