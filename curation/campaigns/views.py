"""Setting up a campaign, and its page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.clickjacking import xframe_options_sameorigin

from annotation import marketplaces
from annotation.campaigns import quoting, steering, tables
from annotation.ledger import allowances
from annotation.marketplaces import MARKETPLACES, REMOTE
from annotation.marketplaces.wording import describe_task
from annotation.stages import STAGES, stages_of
from annotation.web.views import show_example
from common.errors import Refusal
from curation.campaigns.campaign_page import campaign_context
from curation.campaigns.form import CampaignForm
from curation.campaigns.rows import campaign_rows
from curation.common.downloads import table_response
from curation.common.guards import curator, project_view
from curation.common.polling import render_live
from curation.study import changes
from datasets.models import Project


@project_view
def campaign_list(request: HttpRequest, project: Project) -> HttpResponse:
    context = {
        "project": project,
        "rows": campaign_rows(project),
        "markets": MARKETPLACES.values(),
        "stages": stages_of(project),
    }
    return render(request, "curation/campaigns/list.html", context)


@project_view
def new_campaign(request: HttpRequest, project: Project) -> HttpResponse:
    """Three steps at one address: the form, the quote, and the confirmation."""
    stage = STAGES.get(request.GET.get("stage", ""))
    market = MARKETPLACES.get(request.GET.get("marketplace", ""))
    if stage is None or market is None:
        return redirect("campaigns", project.slug)
    marketplaces.require_settings(market)
    account = market.account()
    form = CampaignForm(project, stage, market, account, request.POST or None)
    context = {"project": project, "stage": stage, "market": market, "form": form}
    if market.name in REMOTE and allowances.is_limited(curator(request)):
        context["allowance"] = allowances.statement_of(curator(request), market.name)
    if not form.is_valid() or "edit" in request.POST:
        return render(request, "curation/campaigns/form.html", context | {"account": account})

    changes.set_contact(project, form.cleaned_data.get("contact", ""))
    draft = form.campaign()
    draft.accepts_one_vote = "accepts_one_vote" in request.POST
    draft.is_pilot = request.POST.get("confirm") == "pilot"
    if "confirm" in request.POST:
        try:
            return redirect(steering.start(draft, curator=curator(request)))
        except Refusal as refusal:
            context["refusal"] = str(refusal)
    quote = quoting.quote(draft)
    objections = [
        *allowances.objections(draft, draft.budget, curator=curator(request)),
        *(text for text in quote.objections if text != quoting.ONE_VOTE),
    ]
    context |= {
        "quote": quote,
        "campaign": draft,
        "pitch": describe_task(draft),
        "objections": objections,
        "one_vote": quoting.ONE_VOTE in quote.objections or draft.accepts_one_vote,
    }
    return render(request, "curation/campaigns/quote.html", context)


@xframe_options_sameorigin
@project_view
def example(request: HttpRequest, project: Project) -> HttpResponse:
    if (stage := request.GET.get("stage", next(iter(STAGES)))) not in STAGES:
        raise Http404
    return show_example(request, project, stage)


@project_view
def campaign(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    context = campaign_context(get_object_or_404(project.campaigns, pk=campaign_id))
    page, fragment = "curation/campaigns/campaign.html", "curation/campaigns/_campaign.html"
    return render_live(request, page, fragment, {"project": project, **context})


@project_view
def ledger(request: HttpRequest, project: Project) -> HttpResponse:
    return table_response(project, tables.ledger_table(project))


@project_view
def payout(request: HttpRequest, project: Project, campaign_id: int) -> HttpResponse:
    found = get_object_or_404(project.campaigns, pk=campaign_id)
    return table_response(project, tables.payout_table(found))
