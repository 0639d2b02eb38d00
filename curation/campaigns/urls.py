from functools import partial

from django.urls import path

from annotation.campaigns import decisions, invited, steering
from annotation.ledger import restored
from curation.campaigns import action_views as actions
from curation.campaigns import views as campaigns

CAMPAIGN = "campaigns/<int:campaign_id>"
TASK = "tasks/<int:visit_id>"
PAYMENT = "payments/<int:payment_id>"

STEERING: dict[str, actions.Action] = {
    "pause-campaign": steering.pause,
    "close-campaign": steering.close,
    "end-pilot": steering.end_pilot,
    "hasten-bonuses": steering.hasten_box_bonuses,
    "confirm-restored": restored.confirm_checked,
    "start-payout": invited.start_payout,
}
DECISIONS: list[tuple[str, str, actions.Action]] = [
    (TASK, "approve-task", decisions.approve),
    (TASK, "compensate", decisions.compensate),
    (TASK, "paid-by-hand", partial(decisions.compensate, is_by_hand=True)),
    (PAYMENT, "confirm-paid", decisions.confirm_paid),
    (PAYMENT, "confirm-unpaid", decisions.confirm_unpaid),
    (PAYMENT, "retry-payment", decisions.retry),
]
REASONED_DECISIONS: list[tuple[str, str, actions.Action, str]] = [
    (TASK, "reject-task", decisions.reject, "Reject the task"),
    (TASK, "leave-unpaid", decisions.leave_unpaid, "Leave it unpaid"),
    (PAYMENT, "cancel-payment", decisions.cancel, "Cancel the payment"),
]

campaign_patterns = [
    path("campaigns", campaigns.campaign_list, name="campaigns"),
    path("campaigns/new", campaigns.new_campaign, name="new-campaign"),
    path("example", campaigns.example, name="example"),
    path("ledger.csv", campaigns.ledger, name="ledger"),
    path(CAMPAIGN, campaigns.campaign, name="campaign"),
    path(f"{CAMPAIGN}/resume", actions.resume, name="resume-campaign"),
    path(f"{CAMPAIGN}/top-up", actions.top_up, name="top-up"),
    path(f"{CAMPAIGN}/top-up-wages", actions.top_up_wages, name="top-up-wages"),
    path(f"{CAMPAIGN}/reconcile", actions.reconcile, name="reconcile"),
    path(f"{CAMPAIGN}/payout.csv", campaigns.payout, name="payout"),
    path(f"{CAMPAIGN}/payout/paid", actions.end_payout, {"is_paid": True}, "payout-paid"),
    path(f"{CAMPAIGN}/payout/cancel", actions.end_payout, {"is_paid": False}, "payout-cancelled"),
    *(
        path(f"{CAMPAIGN}/{name}", actions.steer, {"act": act}, name)
        for name, act in STEERING.items()
    ),
    *(path(f"{row}/{name}", actions.decide, {"act": act}, name) for row, name, act in DECISIONS),
    *(
        path(f"{row}/{name}", actions.decide_with_reason, {"act": act, "verb": verb}, name)
        for row, name, act, verb in REASONED_DECISIONS
    ),
]
