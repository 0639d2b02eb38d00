import csv

import pytest
from django.test import Client

from annotation.pipeline import catch_up
from annotation.quality import voiding
from annotation.workers import reports, tokens
from common.errors import Refusal
from datasets.projects import lifecycle
from tests.support.exports import export
from tests.support.study import change_study, lease, make_project, new_worker, question, vote


@pytest.fixture
def api():
    def call(worker, path, body=None):
        client = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})
        url = f"/api/work/{path}"
        return client.get(url) if body is None else client.post(url, body, "application/json")

    return call


def test_no_page_comes_before_consent_to_the_current_version(solo, api):
    worker = solo.workers.create(name="New")
    first = api(worker, "consent").json()
    assert (first["version"], first["contact"], first["is_accepted"]) == (1, "The lab", False)
    assert "nudity" in first["notice"]
    assert api(worker, "pages", {"stage": "presence"}).status_code == 403

    api(worker, "consent", {"version": 1})
    assert api(worker, "pages", {"stage": "presence"}).status_code == 200

    change_study(solo, consent={"text": "New terms."})
    assert api(worker, "pages", {"stage": "presence"}).status_code == 403
    assert api(worker, "consent", {"version": 1}).status_code == 400
    assert api(worker, "consent", {"version": 2}).status_code == 204
    assert solo.consent_versions.get(number=1).document["text"] == first["text"]


def test_withdrawing_stops_work_and_frees_the_slots(solo, api):
    worker = new_worker(solo)
    page = lease(worker, "presence")
    api(worker, "withdraw", {})
    late = {"answers": [{"position": 0, "content": {"present": True}}]}
    assert api(worker, f"pages/{page.pk}/submit", late).status_code == 403

    assert question(solo, "presence").held == 0
    assert api(worker, "pages", {"stage": "presence"}).status_code == 403
    assert not reports.open_reports(solo).exists()


def test_answers_removed_on_request_are_not_published(paper, api, tmp_path):
    leaving, staying = vote(paper, "yy")
    api(leaving, "withdraw", {"remove_answers": True})
    assert reports.open_reports(paper).get().worker == leaving

    voiding.void_worker(leaving, curator=lifecycle.operator(), reason="They asked")
    export(paper, "csv", tmp_path)
    with (tmp_path / "answers.csv").open() as file:
        assert [row["worker"] for row in csv.DictReader(file)] == [staying.pseudonym]
    with pytest.raises(Refusal, match="asked for their answers to be removed"):
        voiding.restore_worker(leaving, curator=lifecycle.operator(), reason="Second thoughts")
    assert not reports.open_reports(paper).exists()


def test_a_reported_image_is_spared_that_worker_and_if_held_everyone(db, api):
    project = make_project("solo", materials=("wood", "sky"))
    worker = new_worker(project)
    page = lease(worker, "presence")
    assert api(worker, f"pages/{page.pk}/report", {"position": 1, "text": "x"}).status_code == 400
    api(worker, f"pages/{page.pk}/report", {"position": 0, "text": "Upsetting."})
    assert lease(worker, "presence", after=page) is None
    assert lease(new_worker(project), "presence")

    reports.resolve(reports.open_reports(project).get(), hold_image=True)
    catch_up(project)
    assert set(project.questions.values_list("state", flat=True)) == {"cancelled"}


def test_withdrawal_works_under_a_changed_text_and_removal_after_it(paper, api):
    [worker] = vote(paper, "y")
    change_study(paper, consent={"contact": "Another lab"})

    def state():
        told = api(worker, "consent").json()
        return told["has_taken_part"], told["has_withdrawn"], told["removal"]

    assert state() == (True, False, "not_asked")
    api(worker, "withdraw", {})
    assert state() == (True, True, "not_asked")
    for _ in range(2):
        api(worker, "withdraw", {"remove_answers": True})
    assert state() == (True, True, "asked")
    assert reports.open_reports(paper).count() == 1
    voiding.void_worker(worker, curator=lifecycle.operator(), reason="They asked")
    assert state() == (True, True, "done")


def test_removal_of_work_that_is_already_undone_needs_no_curator(paper, api):
    [worker] = vote(paper, "y")
    voiding.void_worker(worker, curator=lifecycle.operator(), reason="Careless")
    api(worker, "withdraw", {"remove_answers": True})
    assert api(worker, "consent").json()["removal"] == "done"
    assert not reports.open_reports(paper).exists()


def test_agreeing_again_takes_back_an_open_request_for_removal(paper, api):
    [worker] = vote(paper, "y")
    api(worker, "withdraw", {"remove_answers": True})
    assert reports.open_reports(paper).exists()
    api(worker, "consent", {"version": 1})
    assert not reports.open_reports(paper).exists()
