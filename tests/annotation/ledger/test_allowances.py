import io
import json
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db.models import Sum

from annotation.campaigns import decisions, steering, wages
from annotation.ledger import allowances
from annotation.marketplaces import MARKETPLACES
from annotation.models import Campaign, Task
from common.errors import Refusal
from tests.support.api import add_member
from tests.support.markets import (
    Sitting,
    curator,
    draft_campaign,
    one_vote_project,
    paid_here,
    paid_there,
    run_rounds,
    start_campaign,
)
from tests.support.racing import together
from tests.support.study import make_project

FORM = {"title": "Wood", "pages": 1, "reward": "1", "wage_floor": "9", "budget": "20"}
TASK_COST = Decimal("1.40")


@pytest.fixture
def project(db):
    return one_vote_project(8)


@pytest.fixture
def ada(project):
    return add_member(project, "ada", "curator")


def allow(user, amount, marketplace="prolific"):
    allowances.allow(user, MARKETPLACES[marketplace], Decimal(amount))


def used(user):
    return allowances.statement_of(user, "prolific").used


def start(project, user, budget, marketplace="prolific"):
    return steering.start(draft_campaign(project, marketplace, budget=budget), curator=user)


def top_up(campaign, user, amount):
    campaign.refresh_from_db()
    steering.top_up(campaign, amount=Decimal(amount), seen_budget=campaign.budget, curator=user)


def wind_up(campaign):
    steering.close(campaign, curator=curator())
    assert run_rounds(campaign, 4).due_at is None


def test_a_curator_can_spend_nothing_by_default(project, ada, side, client):
    client.force_login(ada)
    address = f"/p/solo/campaigns/new?stage=presence&marketplace={side.name}"
    assert "You are allowed none" in client.get(address).text
    reply = client.post(address, FORM | {"confirm": "", "accepts_one_vote": "on"})
    assert "operator to raise your allowance" in reply.text
    assert not Campaign.objects.exists()
    with pytest.raises(Refusal, match="allowance"):
        top_up(start_campaign(project, side.name), ada, "0.01")


def test_invited_workers_are_paid_from_no_balance(project, ada):
    top_up(start(project, ada, "50", "invitations"), ada, "50")
    assert Campaign.objects.get().budget == 100


def test_an_allowance_holds_across_projects_and_for_its_marketplace_alone(
    project, ada, prolific, mturk
):
    allow(ada, "30")
    campaign, other = start(project, ada, "20"), make_project("paper")
    with pytest.raises(Refusal, match=r"allowed £10.00 more"):
        start(other, ada, "10.01")
    with pytest.raises(Refusal, match=r"allowed \$0.00 more"):
        start(other, ada, "5", "mturk")
    start(other, ada, "6")
    with pytest.raises(Refusal, match=r"allowed £4.00 more"):
        top_up(campaign, ada, "5")
    top_up(campaign, ada, "4")
    assert (used(ada), campaign.budget) == (30, 24)


def test_racing_budgets_never_exceed_the_allowance(transactional_db, prolific):
    projects = [make_project("solo", name=f"Project {n}") for n in range(6)]
    ada = add_member(projects[0], "ada", "curator")
    allow(ada, "25")
    running = {project: start(project, curator(), "10") for project in projects[:3]}

    def spend(project):
        try:
            top_up(running[project], ada, "10") if project in running else start(project, ada, "10")
        except Refusal as refusal:
            return str(refusal)

    assert sum("allowance" in (said or "") for said in together(spend, projects)) == 4
    assert Campaign.objects.aggregate(total=Sum("budget"))["total"] == 30 + used(ada) == 50


@pytest.mark.parametrize("is_her_own", [True, False])
def test_a_budget_once_set_pays_everybody_whatever_the_allowance(
    project, ada, prolific, is_her_own
):
    allow(ada, "20")
    campaign = run_rounds(start(project, ada if is_her_own else curator(), "20"))
    allow(ada, "0")
    Sitting(prolific, 1).work().hand_in()
    Sitting(prolific, 2).work().give_back()
    wind_up(campaign)
    decisions.compensate(decisions.open_tasks(campaign).get(), curator=ada)
    run_rounds(campaign)
    assert len(paid_there(prolific)) == 2
    assert paid_here(campaign) == paid_there(prolific)
    assert used(ada) == campaign.spent * is_her_own


def test_what_was_put_in_first_is_spent_first_and_the_rest_comes_back(project, ada, prolific):
    bo = add_member(project, "bo", "curator")
    allow(ada, "20"), allow(bo, "20")
    campaign = start(project, ada, "2")
    top_up(campaign, bo, "20"), top_up(campaign, curator(), "50")
    run_rounds(campaign)
    Sitting(prolific, 1).work().hand_in(), Sitting(prolific, 2).work().hand_in()
    wind_up(campaign)
    assert (used(ada), used(bo)) == (2, 2 * TASK_COST - 2)


def test_what_was_kept_for_a_debt_comes_back_if_it_is_left_unpaid(project, ada, prolific):
    allow(ada, "20")
    campaign = run_rounds(start(project, ada, "20"))
    Sitting(prolific, 1).work().give_back()
    wind_up(campaign)
    assert TASK_COST <= used(ada) < 2
    decisions.leave_unpaid(campaign.tasks.get(), curator=ada, reason="A test run")
    run_rounds(campaign)
    assert used(ada) == 0


def test_what_came_back_cannot_be_spent_twice(project, ada, prolific):
    allow(ada, "20")
    campaign = run_rounds(start(project, ada, "20"))
    for number in range(3):
        Sitting(prolific, number).work().hand_in()
    wind_up(campaign)
    start(project, ada, 20 - 3 * TASK_COST)

    Task.objects.update(seconds=800)
    cost = wages.measure(campaign).top_up_cost
    with pytest.raises(Refusal, match="allowance"):
        wages.pay_top_up(campaign, seen_cost=cost, curator=ada)
    allow(ada, 20 + cost)
    wages.pay_top_up(campaign, seen_cost=cost, curator=ada)
    assert used(ada) == 20 + cost


def test_only_the_operator_sets_an_allowance_on_the_site(project, ada, prolific, client):
    asked = {"user": ada.pk, "marketplace": "prolific", "amount": "12.50"}
    client.force_login(add_member(project, "bo", "owner"))
    assert client.post("/allowances", asked).status_code == 403
    client.force_login(curator())
    for bad in ("-1", "NaN", "0.001", "1e9"):
        assert (
            "Give an amount"
            in client.post("/allowances", asked | {"amount": bad}, follow=True).text
        )
    assert "12.50 left" in client.post("/allowances", asked, follow=True).text


def test_the_command_sets_and_shows_an_allowance(project, ada, prolific):
    def command(*arguments):
        call_command("allow", *arguments, "--json", stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    assert command("ada", "30") == {"allowed": 30, "used": 0, "left": 30}
    start(project, ada, "20")
    assert command("ada") == {"allowed": 30, "used": 20, "left": 10}
    assert command("ada", "0") == {"allowed": 0, "used": 20, "left": 0}
    for mistake in (["nobody", "1"], ["ada", "£5"], ["owner", "5"]):
        with pytest.raises(SystemExit):
            command(*mistake)
