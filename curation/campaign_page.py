"""A campaign as its curator sees it: money, tasks, wages, and what waits for a decision."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Sum

from annotation import money
from annotation.campaigns import budget, decisions, invited, quoting, reconciling, recruiting, wages
from annotation.marketplaces import MARKETPLACES
from annotation.marketplaces.base import Marketplace
from annotation.models import HAS_OPEN_SLOT, Campaign, Payment, Visit
from annotation.stages import STAGES
from annotation.stages.base import Stage
from datasets.models import Project

ROWS_SHOWN = 50
TASK_STATES = {
    "At work": [Visit.State.STARTED],
    "Saved here": [Visit.State.SAVED],
    "Submitted": [Visit.State.SUBMITTED, Visit.State.REJECTING],
    "Approved": [Visit.State.APPROVED],
    "Paid": [Visit.State.PAID],
    "Not paid": [Visit.State.ABANDONED, Visit.State.REJECTED],
}


@dataclass(frozen=True)
class CampaignRow:
    campaign: Campaign
    market: Marketplace
    stage: Stage
    status: str
    decision_count: int

    @property
    def needs_attention(self) -> bool:
        campaign = self.campaign
        return bool(
            self.decision_count
            or campaign.trouble
            or campaign.paused_because
            or campaign.is_restored
        )


def campaign_rows(project: Project) -> list[CampaignRow]:
    return [campaign_row(campaign) for campaign in project.campaigns.order_by("-id")]


def campaign_row(campaign: Campaign) -> CampaignRow:
    waiting = decisions.open_visits(campaign).count() + decisions.open_payments(campaign).count()
    market, stage = MARKETPLACES[campaign.marketplace], STAGES[campaign.stage]
    return CampaignRow(campaign, market, stage, _status(campaign), waiting)


def campaign_context(campaign: Campaign) -> dict[str, Any]:
    row = campaign_row(campaign)
    counts = dict(campaign.visits.values_list("state").annotate(Count("id")))
    visits = decisions.open_visits(campaign).select_related("worker")[:ROWS_SHOWN]
    payments = campaign.payments.select_related("visit__worker").order_by("-id")
    context = {
        "row": row,
        "campaign": campaign,
        "tasks": {name: sum(counts.get(s, 0) for s in of) for name, of in TASK_STATES.items()},
        "open_visits": [(v, v.listing_id and decisions.bonus_carrier(v)) for v in visits],
        "open_payments": decisions.open_payments(campaign)[:ROWS_SHOWN],
        "wages": wages.measure(campaign),
        "waiting_bonuses": campaign.payments.filter(state=Payment.State.WAITING).aggregate(
            count=Count("id"), amount=Sum("amount")
        ),
        "payments": payments[:ROWS_SHOWN],
        "events": campaign.events.select_related("actor").order_by("-id")[:ROWS_SHOWN],
        "reconciliation": reconciling.last_job(campaign),
        "needs_one_vote_consent": quoting.ONE_VOTE in quoting.objections_to_recruiting(campaign),
    }
    if campaign.is_pilot and campaign.state != Campaign.State.CLOSED:
        context["pilot"] = _pilot(campaign)
    if not campaign.is_remote:
        for name, state in (("payout", Payment.State.SENT), ("owed", Payment.State.INTENDED)):
            people = invited.owed(campaign, state)
            context[name] = people and {"people": people, "total": sum(p.amount for p in people)}
    return context


def _pilot(campaign: Campaign) -> dict[str, Any]:
    if (seconds := wages.measured_task_seconds(campaign)) is None:
        return {"seconds": None}
    return {
        "seconds": seconds,
        "wage": money.hourly(campaign.reward, seconds),
        "objection": next(quoting.objections_to_wage(campaign, seconds), ""),
    }


def _status(campaign: Campaign) -> str:
    if campaign.state == Campaign.State.CLOSED:
        return "Closing" if campaign.due_at else "Closed"
    if campaign.state == Campaign.State.PAUSED:
        return "Paused"
    if recruiting.count_vacancies(campaign):
        return "Recruiting"
    if campaign.visits.filter(state__in=Visit.AT_WORK).exists():
        return "People are at work"
    if campaign.available < campaign.place_cost:
        return "Budget used up"
    if not campaign.project.questions.filter(HAS_OPEN_SLOT, stage=campaign.stage).exists():
        return "Waiting for questions"
    return "Pilot finished" if budget.places_allowed(campaign) <= 0 else "Open"
