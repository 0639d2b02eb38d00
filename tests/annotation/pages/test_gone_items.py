"""Items that leave a page that a worker holds, and questions that they skip."""

from decimal import Decimal

import pytest
from django.db.models import F

from annotation.models import Answer, Page, Standing
from annotation.pages import gone_items
from annotation.pipeline import catch_up
from annotation.questions import queues, slots
from annotation.workers import tokens
from annotation.workers.pictures import asked_at, stored_names, thumbnail_paths
from annotation.workers.reports import report_image
from datasets.labels import review
from datasets.models import Image
from tests.support.gold import make_gold_project, standing, truths
from tests.support.markets import YES, one_vote_project, start_campaign
from tests.support.study import (
    LARGE_BOX,
    boxes,
    lease,
    make_project,
    mark,
    new_worker,
    question,
    submit,
    vote,
)
from tests.support.worker_script import WorkerScript


def image_at(page, position):
    """By the page's `media`, and by the item's `thumbnail`, which must agree."""
    paths = f"{tokens.media_path(page)}{position}/thumbnail.jpg", thumbnail_paths(page)[position]
    asked = [path and asked_at(path) for path in paths]
    names = stored_names(filter(None, asked))
    [sha256] = {names[it].split("/")[2] if it in names else None for it in asked}
    return Image.objects.filter(sha256=sha256).first()


def pay(campaign):
    return sum(payment.amount for payment in campaign.payments.all())


def test_a_reported_image_leaves_the_pages_of_every_stage_with_its_answers(db):
    project = make_project("solo", materials=("wood", "sky"))
    vote(project, "yy")
    mark(project, LARGE_BOX, (400, 300, 700, 500))
    worker = new_worker(project)
    clicks, fine = lease(worker, "clicks"), lease(worker, "fine")
    report_image(fine, 1, "Upsetting.")

    script = WorkerScript(worker)
    assert [item["gone"] for item in script.lease("fine")["items"]] == ["reported"] * 2
    assert script.get(f"pages/{clicks.pk}") == {
        "state": "leased",
        "gone": [{"position": 0, "reason": "reported"}],
    }
    assert image_at(clicks, 0) is image_at(fine, 0) is None
    assert submit(clicks, boxes(LARGE_BOX)).notice == "Nothing was saved: you reported the image."
    assert not worker.answers.exists()
    assert image_at(lease(new_worker(project), "clicks"), 0)


def test_the_page_that_was_to_follow_is_made_afresh_without_it(db):
    project = make_project("solo", images=2, materials=("wood", "sky"))
    worker = new_worker(project)
    page = lease(worker, "presence")
    lease(worker, "presence", after=page)
    spared = image_at(page, 1)
    report_image(page, 0, "Upsetting.")
    submit(page, [None, YES])

    following = lease(worker, "presence")
    assert (len(following.items), image_at(following, 0)) == (1, spared)


def test_reported_gold_is_no_mistake(db):
    project = make_gold_project(images=6, yes=3, no=3, quality={"gold_rate": 0.5})
    worker = new_worker(project, ["presence"])
    page = lease(worker, "presence")
    at = truths(page).index(True)
    report_image(page, at, "Upsetting.")
    submit(page, [{"present": bool(truth) and n != at} for n, truth in enumerate(truths(page))])
    assert standing(worker).record == {"yes": [2, 2], "no": [3, 3]}


@pytest.mark.parametrize(
    ("size", "reported", "answered", "paid"),
    [(4, 1, 3, "1"), (1, 1, 0, "1"), (4, 1, 1, "0.5"), (8, 4, 4, "1"), (8, 6, 2, "0.25")],
)
def test_reported_images_are_paid_for_unless_they_outnumber_the_answers(
    db, size, reported, answered, paid
):
    project = one_vote_project(size, page_size=size)
    campaign = start_campaign(project, "invitations")
    page = lease(new_worker(project), "presence")
    for position in range(reported):
        report_image(page, position, "Upsetting.")
    submit(page, [None] * reported + [YES] * answered)
    assert pay(campaign) == Decimal(paid)


def test_reporting_page_after_page_stops_paying(db):
    project = one_vote_project(6, page_size=1)
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    for _ in range(6):
        report_image(page := lease(worker, "presence"), 0, "Upsetting.")
        submit(page, [])
    assert pay(campaign) == 3


def test_one_report_is_not_paid_for_each_lapsed_copy_of_its_page(db):
    project = one_vote_project(1, page_size=1)
    campaign, worker = start_campaign(project, "invitations"), new_worker(project)
    lapsed = lease(worker, "presence")
    slots.release_pages(Page.objects.all())
    page = lease(worker, "presence")
    report_image(page, 0, "Upsetting.")
    submit(page, []), submit(lapsed, [])
    assert pay(campaign) == 1


def test_a_page_whose_images_were_removed_or_put_on_hold_is_saved_and_paid(db):
    project = one_vote_project(3, page_size=3)
    campaign = start_campaign(project, "invitations")
    page = lease(new_worker(project), "presence")
    image_at(page, 0).delete()
    review.hold_image(image_at(page, 1), on_hold=True)
    catch_up(project)
    assert gone_items.find(page) == {0: "removed", 1: "on_hold"}
    assert image_at(page, 0) is image_at(page, 1) is None

    report_image(page, 0, "It does not load.")
    receipt = submit(page, [YES, None, YES])
    assert (receipt.saved_answers, pay(campaign)) == (1, 1)
    assert receipt.notice.startswith("Saved, except for 1 answer: the researchers have removed")
    assert set(project.questions.values_list("held", flat=True)) == {0}


@pytest.mark.parametrize(
    ("elsewhere", "saved", "notice"),
    [(YES, 0, "Nothing was saved: you had"), ([YES, None], 1, "Saved, except for 1 answer: you")],
)
def test_a_lapsed_page_tells_what_was_answered_elsewhere(db, elsewhere, saved, notice):
    worker = new_worker(make_project("paper", images=2))
    lapsed = lease(worker, "presence")
    slots.release_pages(Page.objects.all())
    submit(lease(worker, "presence"), elsewhere)

    status = WorkerScript(worker).post(f"pages/{lapsed.pk}/renew").json()
    assert (status["state"], len(status["gone"])) == ("lapsed", 2 - saved)
    receipt = submit(lapsed, {"present": False})
    assert (receipt.saved_answers, Answer.objects.count()) == (saved, 2)
    assert receipt.notice.startswith(notice)


def test_skipped_questions_do_not_come_straight_back(db):
    project = one_vote_project(2, page_size=1)
    script = WorkerScript(worker := new_worker(project))
    for _ in range(2):
        submit(lease(worker, "presence"), [])
    assert lease(worker, "presence") is None
    assert [stage["has_skipped"] for stage in script.get("stages")] == [True, False, False]

    assert lease(new_worker(project), "presence")
    assert script.lease("presence", with_skipped=True)["items"]


def test_a_skipped_question_comes_back_by_itself_later(solo):
    worker = new_worker(solo)
    submit(lease(worker, "presence"), [])
    Standing.objects.update(last_page_at=F("last_page_at") - queues.SKIPS_LAST_FOR)
    assert lease(worker, "presence").question_ids == [question(solo, "presence").pk]


def test_what_others_skipped_is_not_hidden_behind_ones_own(db):
    project = one_vote_project(2, page_size=1)
    worker = new_worker(project)
    own, theirs = lease(worker, "presence"), lease(new_worker(project), "presence")
    submit(own, []), submit(theirs, [])
    assert lease(worker, "presence").question_ids == theirs.question_ids
