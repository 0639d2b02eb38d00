import pytest
from django.test import Client

from annotation.campaigns import decisions, invited, steering, verifying
from annotation.ledger import reconciling
from annotation.marketplaces import MARKETPLACES
from annotation.marketplaces.base import Survey
from annotation.pipeline import catch_up
from annotation.quality import standing
from annotation.stages import STAGES
from annotation.workers import invitations, tokens
from annotation.workers.erasure import erase_identity
from common.errors import Refusal
from tests.support.markets import (
    Sitting,
    curator,
    one_vote_project,
    pass_time,
    run_rounds,
    start_campaign,
)
from tests.support.removing import every_row
from tests.support.study import answer, new_worker, presence_states


def page_of(campaign):
    client = Client()
    client.force_login(curator())
    return client.get(campaign.get_absolute_url()).text


def test_an_invited_workers_name_goes_and_their_vote_and_pay_stay(solo):
    campaign, worker = start_campaign(solo, "invitations"), new_worker(solo)
    solo.workers.update(name="Zqx")
    worker.refresh_from_db()
    token = tokens.worker_token(worker)
    answer(solo, "presence", {"present": True}, worker)
    worker.reports.create(text="Write to Zqx")
    standing.override(worker, STAGES["fine"], "qualified", curator=curator(), reason="I know Zqx")
    task = campaign.tasks.get()
    bonus = campaign.payments.create(task=task, carrier=task, kind="top_up", amount=1, fee=0)
    decisions.cancel(bonus, curator=curator(), reason="Zqx has left.")
    assert "<td>Cancelled: top-up of €1.00 for Zqx. Zqx has left.</td>" in page_of(campaign)
    with pytest.raises(Refusal, match="owed money"):
        erase_identity(worker, owner=curator())

    invited.start_payout(campaign, curator=curator())
    invited.end_payout(campaign, is_paid=True, seen_total=1, curator=curator())
    erase_identity(worker, owner=curator())
    assert "Zqx" not in every_row()
    assert f"<td>Cancelled: top-up of €1.00 for {worker.pseudonym}.</td>" in page_of(campaign)
    assert (presence_states(solo), campaign.spent, tokens.worker_for(token)) == (
        ["present"],
        1,
        None,
    )
    with pytest.raises(Refusal, match="erased"):
        invitations.reissue_link(worker, curator=curator())


def test_a_marketplace_id_goes_and_reconciling_does_not_bring_it_back(side):
    project = one_vote_project(2)
    campaign = start_campaign(project, side.name, pages=1)
    task = Sitting(side, 1).work().hand_in()
    steering.close(run_rounds(campaign, 2), curator=curator())
    for _ in range(3):
        pass_time(side, hours=2)
        run_rounds(campaign)
    campaign.tasks.update(state="rejected")
    (difference,) = reconciling.reconcile(campaign)
    assert difference.startswith(f"Task {task.id} of {task.worker_id} is rejected here")
    assert f"<li>{difference}</li>" in page_of(campaign)
    erase_identity(worker := project.workers.get(), owner=curator())
    assert task.worker_id not in every_row()
    assert difference.replace(task.worker_id, worker.pseudonym) in page_of(campaign)
    campaign.tasks.update(state="paid")
    assert reconciling.reconcile(campaign) == []
    assert task.worker_id not in every_row()

    # They are not taken for a stranger, by a survey or if they come back.
    listing, market = campaign.listings.first(), MARKETPLACES[side.name]
    verifying.take_submissions(Survey(listing, market.submissions(listing)), market)
    project.images.create(sha256="new", width=8, height=6)
    catch_up(project)
    start_campaign(project, side.name, pages=1)
    assert Sitting(side, 1).arrive().status_code == 403
    assert (project.workers.count(), campaign.payments.count()) == (1, 1)
    assert task.worker_id not in every_row()


def test_nobody_is_erased_while_the_marketplace_can_name_them_again(side):
    project = one_vote_project(4)
    start_campaign(project, side.name, pages=1)
    Sitting(side, 1).work()
    with pytest.raises(Refusal, match="still follows"):
        erase_identity(project.workers.get(), owner=curator())
