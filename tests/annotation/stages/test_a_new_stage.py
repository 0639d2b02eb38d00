"""A stage that is one module, and one call to register it, gets all that the others have."""

import json

import pytest
from bs4 import BeautifulSoup
from django.test import Client

from annotation import stages
from annotation.models import Gold
from annotation.pipeline import catch_up
from annotation.quality import gold, voiding
from annotation.quality.admission import Closed
from annotation.rehearsal.running import Script as Cast
from annotation.rehearsal.running import rehearse
from annotation.workers import invitations, tokens
from datasets.projects.lifecycle import operator
from tests.support.api import Script
from tests.support.crowding_stage import MANY, ONE, CrowdingStage
from tests.support.markets import Sitting, run_rounds, start_campaign
from tests.support.previews import preview_voiding
from tests.support.study import add_region, answer, lease, make_project, new_worker, submit

STAGE = CrowdingStage()


@pytest.fixture(autouse=True)
def registered():
    stages.register(STAGE)
    yield
    del stages.STAGES[STAGE.name]


@pytest.fixture
def owner(db, client):
    client.force_login(operator())
    return client


def make_study(regions=1, **quality):
    project = make_project("paper", images=regions, quality={"tutorial_size": 2} | quality)
    for image in project.images.all():
        add_region(image)
    project.images.update(questions_owed=True)
    catch_up(project)
    return project


def say(project, *choices):
    return [answer(project, "crowding", {"label": choice}).worker for choice in choices]


def make_gold(project, each):
    for number, region in enumerate(project.regions.order_by("id")[: 2 * each]):
        content = {"label": (MANY, ONE)[number % 2]}
        gold.make(gold.question_about(STAGE, region), content, curator=operator())
    catch_up(project)


def sit(worker, *, is_right):
    page = lease(worker, "crowding")
    truths = [Gold.objects.get(pk=pk).group if pk else ONE for pk in page.gold_ids]
    return submit(page, [{"label": MANY if (t == MANY) == is_right else ONE} for t in truths])


def test_it_has_a_page_and_is_served_by_the_workers_api(db):
    worker = new_worker(make_study())
    page = Client().get(tokens.worker_path(worker)).text
    assert '<template id="crowding">' in page
    assert "Many things" in page

    api = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})
    assert "crowding" in [stage["name"] for stage in api.get("/api/work/stages").json()]
    leased = api.post("/api/work/pages", {"stage": "crowding"}, "application/json").json()
    answers = {"answers": [{"position": 0, "content": {"label": MANY}}]}
    saved = api.post(f"/api/work/pages/{leased['id']}/submit", answers, "application/json")
    assert (saved.status_code, worker.answers.get().status) == (200, "counted")


def test_undoing_a_worker_takes_its_label_back(db):
    project = make_study()
    first, _ = say(project, MANY, MANY)
    assert project.regions.get().is_crowd
    assert [e.title for e in preview_voiding(first).effects if e.reopened] == ["Crowding"]

    voiding.void_worker(first, curator=operator(), reason="Careless")
    catch_up(project)
    assert not project.regions.get().is_crowd
    assert lease(new_worker(project), "crowding")


def test_its_answers_are_in_the_history_and_on_the_workers_page(owner):
    project = make_study()
    [worker] = say(project, MANY)
    history = owner.get(f"/p/paper/regions/{project.regions.get().pk}/history")
    assert "voted “many things” in crowding" in history.text
    assert "wood: many things" in owner.get(f"/p/paper/workers/{worker.pk}").text


def test_a_split_vote_is_a_dispute_that_a_curator_settles_as_gold(owner):
    project = make_study()
    say(project, MANY, ONE)
    page = owner.get("/p/paper/disputes")
    assert "How much <strong>wood</strong> is in the box?" in page.text
    settle = f"/p/paper/questions/{page.context['cards'][0].question.pk}/settle"
    owner.post(settle, {"choice": MANY, "gold": "on"})
    assert (project.regions.get().is_crowd, project.golds.get().truth) == (True, {"label": MANY})
    assert "Nothing is in dispute" in owner.get("/p/paper/disputes").text


def test_a_curators_answer_is_offered_as_gold_on_the_page(owner):
    project = make_study()
    answer(project, "crowding", {"label": MANY}, invitations.curator_as_worker(project, operator()))
    page = BeautifulSoup(owner.get("/p/paper/gold?stage=crowding").text, "html.parser")
    owner.post(page.find("button", string="Make gold")["formaction"])
    assert "wood: many things" in owner.get("/p/paper/gold?stage=crowding").text
    [made] = Script(project, operator()).get("stages/crowding/gold")["results"]
    assert made["truth"] == {"label": MANY}


def test_its_gold_teaches_tests_and_qualifies(db):
    project = make_study(regions=8)
    make_gold(project, each=3)
    good, bad = new_worker(project), new_worker(project)
    tutorial = sit(good, is_right=False)
    assert tutorial.kind == "tutorial"
    assert "You said" in tutorial.feedback[0]["explanation"]
    assert [sit(good, is_right=True).kind for _ in range(2)] == ["test", "work"]

    assert [sit(bad, is_right=False).kind for _ in range(3)] == ["tutorial", "test", "test"]
    with pytest.raises(Closed):
        lease(bad, "crowding")


def test_a_marketplace_pays_for_it(prolific):
    project = make_study(regions=4)
    campaign = start_campaign(project, "prolific", stage="crowding")
    sitting = Sitting(prolific, 1).work({"label": ONE}).hand_in()
    run_rounds(campaign)
    assert [payment.worker_id for payment in prolific.server.payments] == [sitting.worker_id]
    assert project.questions.filter(stage="crowding", votes=1).count() == 4


def test_it_is_rehearsed(transactional_db, tmp_path):
    numbers = range(60)
    truth = {
        "categories": [{"id": 1, "name": "wood"}],
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in numbers],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": [n % 2 * 400, 50, 200, 150]}
            for n in numbers[:30]
        ],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    project = make_project("paper", images=len(numbers), quality={"gold_rate": 0.15})
    cast = Cast(
        careful=8,
        sloppy=0,
        spammers=3,
        leavers=0,
        gold=25,
        habits=("yes",),
        compare=(),
    )
    result = rehearse(project, tmp_path / "truth.json", cast).stages["crowding"]

    assert result.settled > 20
    assert result.gold_answers > 20
    assert result.accuracy > 0.9
    assert 0.6 < result.recall <= 1
    assert result.workers["spammer"].suspended >= 2
