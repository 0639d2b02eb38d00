import csv
import io
from decimal import Decimal

import pytest
from django.core.management import call_command

from annotation.campaigns import decisions, invited, steering
from annotation.models import Page, Worker
from annotation.questions import slots
from annotation.workers import invitations
from common.errors import Refusal
from tests.support.markets import (
    YES,
    curator,
    one_vote_project,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.racing import together
from tests.support.study import lease, new_worker, submit


def test_a_page_is_paid_by_the_share_answered_and_a_short_one_in_full(db):
    project = one_vote_project(7, page_size=4)
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    for contents in ([None] * 4, [YES, None, None, None], YES, YES):
        page = lease(worker, "presence")
        assert page.pay == "This page pays €1.00"
        submit(page, contents)
    assert len(page.question_ids) == 2
    assert [str(p.amount) for p in campaign.payments.order_by("id")] == ["0.25", "1.00", "1.00"]
    assert run_rounds(campaign).reserved == Decimal("2.25")


def test_a_page_sent_twice_is_owed_once(solo):
    campaign = start_campaign(solo, "invitations")
    page = lease(new_worker(solo), "presence")
    submit(page, YES), submit(page, YES)
    assert campaign.payments.count() == 1


def test_curators_are_not_paid(solo):
    campaign = start_campaign(solo, "invitations")
    submit(lease(invitations.curator_as_worker(solo, curator()), "presence"), YES)
    assert not campaign.tasks.exists()


def test_nobody_works_unpaid_without_being_told(db):
    project = one_vote_project(8)
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    in_hand = lease(worker, "presence")
    steering.pause(campaign, curator=curator())
    with pytest.raises(invited.OnHold):
        lease(worker, "presence", after=in_hand)
    assert submit(lease(worker, "presence"), YES).task.state == "approved"

    steering.close(campaign, curator=curator())
    assert submit(lease(worker, "presence"), YES).pay == "This page is not paid"
    assert campaign.payments.count() == 1


def test_a_reservation_outlasts_the_lease_and_later_work_is_still_owed(db):
    project = one_vote_project(8)
    campaign = start_campaign(project, "invitations", budget="1.00")
    late = lease(new_worker(project), "presence")
    pass_time(minutes=10)
    slots.expire_leases()
    assert run_rounds(campaign).reserved == 1
    pass_time(minutes=30)
    assert run_rounds(campaign).reserved == 0

    submit(lease(new_worker(project), "presence"), YES)
    assert submit(late, YES).saved_answers == 2
    (task,) = decisions.open_tasks(campaign)
    with pytest.raises(Refusal, match="Add to it"):
        decisions.approve(task, curator=curator())
    steering.top_up(campaign, amount=Decimal(1), seen_budget=Decimal(1), curator=curator())
    decisions.approve(task, curator=curator())
    assert states(campaign.tasks) == ["approved"] * 2


def test_a_page_that_is_given_back_frees_its_pay_at_once(solo):
    campaign = start_campaign(solo, "invitations")
    lease(new_worker(solo), "presence")
    slots.release_pages(Page.objects.all())
    assert run_rounds(campaign).reserved == 0


def test_a_payout_covers_only_what_was_owed_when_it_began(db, client):
    project = one_vote_project(8)
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    Worker.objects.update(name="=1+1")
    submit(lease(worker, "presence"), YES), submit(lease(worker, "presence"), YES)
    invited.start_payout(campaign, curator=curator())
    submit(lease(worker, "presence"), YES)

    client.force_login(curator())
    table = client.get(f"{campaign.get_absolute_url()}/payout.csv").text
    assert list(csv.reader(io.StringIO(table)))[1:] == [["'=1+1", worker.pseudonym, "2.00", "EUR"]]
    invited.end_payout(campaign, is_paid=True, seen_total=Decimal(2), curator=curator())
    with pytest.raises(Refusal, match="already been ended"):
        invited.end_payout(campaign, is_paid=True, seen_total=Decimal(2), curator=curator())
    assert states(campaign.tasks) == ["paid", "paid", "approved"]
    assert (campaign.spent, campaign.reserved) == (2, 1)


def test_the_ledger_has_a_row_for_each_payment_and_each_unpaid_task(db, tmp_path):
    project = one_vote_project(4)
    start_campaign(project, "invitations", reward="0.10")
    submit(lease(new_worker(project), "presence"), YES)
    lease(new_worker(project), "presence")
    call_command("ledger", "solo", "--out", tmp_path / "ledger.csv")
    rows = csv.DictReader((tmp_path / "ledger.csv").read_text().splitlines())
    assert [(r["task_state"], r["payment_state"], r["amount"], r["fee"]) for r in rows] == [
        ("approved", "intended", "0.10", "0.00"),
        ("started", "", "", ""),
    ]


@pytest.mark.parametrize(("terms", "pages"), [({"budget": "3.50"}, 3), ({"is_pilot": True}, 10)])
def test_racing_workers_never_overdraw_the_budget_or_the_pilot(transactional_db, terms, pages):
    project = one_vote_project(80)
    campaign = start_campaign(project, "invitations", **terms)

    def work_until_stopped(worker):
        with pytest.raises(invited.OnHold):  # noqa: PT012
            while page := lease(worker, "presence"):
                submit(page, YES)

    together(work_until_stopped, [new_worker(project) for _ in range(8)])
    campaign.refresh_from_db()
    assert (campaign.payments.count(), campaign.reserved) == (pages, pages)
