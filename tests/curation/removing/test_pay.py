"""Nobody earns less, or more, because something was removed."""

from decimal import Decimal
from functools import partial

import pytest
from django.core.management import call_command

from annotation.campaigns import steering
from annotation.models import Answer, Payment, Worker
from annotation.pipeline import catch_up
from annotation.questions import slots
from annotation.workers import tokens
from curation.removing import finishing, starting
from curation.removing.targets import Target
from datasets.labels import review
from datasets.projects import lifecycle
from tests.support.exports import read_csv
from tests.support.markets import (
    Sitting,
    curator,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
    run_rounds,
    start_campaign,
)
from tests.support.racing import together
from tests.support.removing import named, remove
from tests.support.study import answer, boxes, lease, make_project, new_worker, submit

YES = {"present": True}
TWO_BOXES = boxes((10, 10, 200, 200), (400, 300, 700, 500))


def payments():
    return list(Payment.objects.order_by("id").values_list("kind", "state", "amount"))


def ledger(name, file):
    call_command("ledger", name, out=file)
    return read_csv(file)


@pytest.mark.parametrize("whole_project", [False, True])
def test_an_open_page_still_submits_and_is_paid(db, whole_project, client):
    project = one_vote_project(images=2)
    start_campaign(project, "invitations")
    page = lease(new_worker(project), "presence")

    effects = remove(Target.of_project(project) if whole_project else named(project, "0.jpg"))
    finishing.sweep()

    assert effects.open_pages == 1
    assert client.get(f"{tokens.media_path(page)}0/thumbnail.jpg").status_code < 500
    submit(page, YES)
    assert payments() == [("reward", "intended", Decimal("1.00"))]
    assert Answer.objects.count() == (0 if whole_project else 1)


def test_a_box_bonus_is_what_it_would_have_been(db):
    project = make_project("solo")
    answer(project, "presence", YES)
    campaign = start_campaign(project, "invitations", stage="clicks", box_bonus="0.10")
    answer(project, "clicks", TWO_BOXES)
    review.review_region(project.regions.first(), keep=False, curator=curator())

    remove(named(project, "0.jpg"))
    steering.hasten_box_bonuses(campaign, curator=curator())
    run_rounds(campaign)

    assert payments()[1] == ("boxes", "intended", Decimal("0.10"))


def test_boxes_drawn_on_an_open_page_whose_image_has_gone_earn_their_bonus(db):
    project = make_project("solo")
    answer(project, "presence", YES)
    campaign = start_campaign(project, "invitations", stage="clicks", box_bonus="0.10")
    page = lease(new_worker(project), "clicks")
    remove(named(project, "0.jpg"))
    submit(page, TWO_BOXES)
    steering.hasten_box_bonuses(campaign, curator=curator())
    run_rounds(campaign)

    assert payments()[1] == ("boxes", "intended", Decimal("0.20"))


def test_lapsed_copies_of_a_page_are_not_paid_for_being_sent_empty(db):
    project = one_vote_project(images=1)
    start_campaign(project, "invitations")
    worker = new_worker(project)
    lapsed = lease(worker, "presence")
    slots.release_pages(worker.pages.all())
    submit(lease(worker, "presence"), YES)
    remove(named(project, "0.jpg"))
    submit(lapsed, [])

    assert len(payments()) == 1


def test_work_that_awaits_the_marketplace_is_paid_after_the_project_is_removed(mturk):
    project = make_project("solo")
    answer(project, "presence", YES)
    campaign = start_campaign(project, "mturk", stage="clicks", box_bonus="0.10")
    task = Sitting(mturk, 1).work(TWO_BOXES)
    assert Answer.objects.filter(status="pending").exists()

    assert remove(Target.of_project(project)).campaigns_closed == 1
    task.hand_in()
    run_rounds(campaign, 2)
    pass_time(mturk, days=3)
    run_rounds(campaign, 3)

    assert payments() == [("reward", "paid", Decimal("1.00")), ("boxes", "paid", Decimal("0.20"))]
    assert paid_here(campaign) == paid_there(mturk)
    assert (campaign.state, campaign.due_at, mturk.vacancies()) == ("closed", None, 0)


def test_a_removed_projects_debts_stay_in_sight_and_can_be_paid(db, client, tmp_path):
    project = one_vote_project(images=2)
    campaign = start_campaign(project, "invitations")
    answer(project, "presence", YES)
    before = ledger("solo", tmp_path / "before.csv")

    assert remove(Target.of_project(project)).owed == "€1.00"

    assert ledger("solo", tmp_path / "after.csv") == before != []
    make_project("solo")
    assert ledger(project.slug, tmp_path / "by its own name.csv") == before
    client.force_login(lifecycle.operator())
    assert "still owed €1.00" in client.get("/").text
    here = f"/p/{project.slug}/campaigns/{campaign.pk}"
    assert here in client.get(project.get_absolute_url()).text
    assert "Make a payout" in client.get(here).text
    client.post(f"{here}/start-payout")
    client.post(f"{here}/payout/paid", {"seen_amount": "1.00"})
    assert payments() == [("reward", "paid", Decimal("1.00"))]
    assert "still owed" not in client.get("/").text


def test_a_removed_project_forgets_unpaid_workers_once_no_page_can_come(db):
    project = make_project("solo", images=2, presence={"page_size": 1})
    answer(project, "presence", YES)
    page = lease(new_worker(project), "presence")
    remove(Target.of_project(project))
    assert list(Worker.objects.all()) == [page.worker]

    submit(page, YES)
    catch_up(project)
    finishing.sweep()
    assert not Worker.objects.exists()


def test_pages_that_arrive_during_the_removal_are_all_paid(transactional_db):
    project = one_vote_project(images=8)
    start_campaign(project, "invitations")
    pages = [lease(new_worker(project), "presence") for _ in range(4)]
    acts = [partial(submit, page, YES) for page in pages]
    target = Target.of_project(project)
    together(
        lambda act: act(), [partial(starting.start, target, seen=None, curator=curator()), *acts]
    )
    assert payments() == [("reward", "intended", Decimal("1.00"))] * 4
    assert not Answer.objects.exists()
