"""The pages that show what was learnt from the answers."""

import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.learning import lessons
from annotation.pipeline import catch_up
from annotation.quality import gold, standing
from curation.review import disputes
from datasets.labels.history import Decider
from datasets.projects.lifecycle import operator
from tests.support.study import (
    answer,
    label,
    make_project,
    make_region,
    new_worker,
    presence_states,
    vote,
)


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", page.text)).split())


def shown(page):
    return [card.question.pk for card in page.context["cards"]]


def undo(owner, address, page):
    decision = re.search(r'name="undo" value="(\d+)"', page.text)[1]
    return owner.post(address, {"undo": decision}, follow=True)


def split_project(images=3):
    project = make_project("paper", images=images, presence={"votes": 2, "threshold": 1.0})
    vote(project, "yn")
    return project, list(project.questions.order_by("image").values_list("id", flat=True))


def test_disputes_come_likeliest_error_first_with_no_query_for_a_card(owner):
    project, ids = split_project(images=6)
    for pk, probability in zip(ids, (0.6, 0.2, 0.9, 0.4, 0.5, 0.7), strict=True):
        project.questions.filter(pk=pk).update(probability=probability)
    with CaptureQueriesContext(connection) as for_six:
        page = owner.get("/p/paper/disputes")
    queries = len(for_six)
    assert shown(page) == [ids[at] for at in (1, 3, 4, 0, 5, 2)]
    assert "Now doubtful, 20% likely to be absent YPresent 1 vote NAbsent 1 vote" in words(page)
    assert "20% likely to be absent. The picture had no part" in words(
        owner.get(f"/p/paper/questions/{ids[1]}")
    )

    owner.post("/p/paper/disputes", {f"q{pk}": "no" for pk in ids[1:]})
    with CaptureQueriesContext(connection) as for_one:
        assert shown(owner.get("/p/paper/disputes")) == ids[:1]
    assert len(for_one) == queries


def test_a_page_of_choices_is_one_decision_that_can_be_undone(owner):
    project, ids = split_project()
    chosen = {f"q{ids[0]}": "yes", f"q{ids[2]}": "no"}
    page = owner.post("/p/paper/disputes", chosen, follow=True)
    assert presence_states(project) == ["present", "doubtful", "absent"]
    assert (project.decisions.count(), shown(page)) == (1, [ids[1]])
    assert shown(undo(owner, "/p/paper/disputes", page)) == ids
    assert presence_states(project) == ["doubtful"] * 3


def test_a_split_fine_label_is_settled_in_the_grid(owner):
    project = make_project("solo", fine={"votes": 2, "threshold": 1.0})
    region = make_region(project)
    label(project, "natural wood", "not wood")
    (card,) = owner.get("/p/solo/disputes").context["cards"]
    assert card.drawn.region.box_xyxy == region.box_xyxy
    owner.post("/p/solo/disputes", {f"q{card.question.pk}": card.options[1]["id"]})
    region.refresh_from_db()
    assert (region.fine_label.name, region.fine_origin) == (card.options[1]["name"], "curator")


@pytest.mark.parametrize("cause", ["since you looked", "change gold", "left the study", "is gone"])
def test_one_refused_choice_refuses_the_whole_page(owner, cause):
    project, ids = split_project(images=2)
    last, chosen = project.questions.get(pk=ids[1]), {f"q{pk}": "no" for pk in ids}
    if cause == "since you looked":
        colleague = Decider(project, User.objects.create(username="colleague"))
        disputes.settle(last, "yes", as_gold=False, by=colleague)
    elif cause == "change gold":
        gold.make(last, {"present": True}, curator=operator())
    else:
        chosen |= {f"q{ids[1]}": "maybe"} if cause == "left the study" else {"q999999": "no"}
    before = presence_states(project)
    assert cause in owner.post("/p/paper/disputes", chosen, follow=True).text
    assert presence_states(project) == before


def test_lessons_hide_the_votes_and_stop_at_twenty_for_a_material(owner):
    project, ids = split_project(images=23)
    project.learnings.update_or_create(stage="presence", defaults={"lessons": ids[::-1]})
    address = "/p/paper/lessons?stage=presence"
    page = owner.get("/p/paper/lessons")
    assert shown(page) == ids[3:]
    assert "20 left" in words(page)
    assert not re.search(r"\d vote|doubtful|likely", words(page))

    chosen = {f"q{pk}": "yes" for pk in ids[5:]}
    page = owner.post(address, chosen, follow=True)
    assert shown(page) == ids[3:5]
    owner.post(address, chosen)
    assert project.learnings.get(stage="presence").lessons_given == 18
    undo(owner, address, page)
    catch_up(project)
    assert lessons.waiting(project) == {"presence": ids[:2:-1]}


def test_the_error_rates_are_the_same_on_every_page_and_in_the_api(owner):
    project = make_project("paper", images=4)
    vote(project, "yyyy")
    catch_up(project, with_fits=True)
    project.questions.filter(stage="presence").update(probability=0.96)

    (found,) = owner.get("/api/projects/paper/error-rates").json()
    (wood,) = found["materials"]
    assert (found["stage"], wood["name"], wood["labels"]) == ("presence", "wood", 4)
    assert wood["low"] < wood["rate"] == 0.04 < wood["high"]
    dashboard, accuracy = words(owner.get("/p/paper/")), words(owner.get("/p/paper/accuracy"))
    assert "wood 4.0% (" in dashboard
    assert "judge 4 questions" in dashboard
    assert "4.0% wrong (" in accuracy
    assert found["method"] in accuracy
    assert "This rule takes 4.0 votes a question. The learned rule would take about" in accuracy


def test_the_accepted_error_is_chosen_by_its_cost_and_confirmed(owner):
    project = make_project("crowd", images=10)
    page = owner.get("/p/crowd/accuracy")
    rows = page.context["sections"][0].choices.rows
    assert "These figures are assumed" in page.text
    assert "runs on votes alone" in page.text
    assert [row.answers for row in rows] == [round(10 * row.cost.votes) for row in rows]
    assert rows[-1].hours == pytest.approx(rows[-1].answers * 1.5 / 3600)

    choice = {"stage": "presence", "error": "0.003"}
    assert "Presence, accepted error: " in owner.post("/p/crowd/accuracy", choice).text
    for wrong in ({"error": "0.9"}, {"error": "nan"}, {"stage": "audit"}, {"stage": "clicks"}):
        assert "Choose one" in owner.post("/p/crowd/accuracy", choice | wrong, follow=True).text
    owner.post("/p/crowd/accuracy", choice | {"confirm": "", "revision": project.study_revision})
    project.refresh_from_db()
    assert project.rules.presence.error == 0.003


def test_the_crowd_preset_asks_for_no_gold(owner):
    project = make_project("crowd")
    for _ in range(5):
        new_worker(project)
    assert "gold" not in words(owner.get("/p/crowd/")).lower()
    assert "This stage needs none" in owner.get("/p/crowd/gold").text


def test_a_standing_says_what_it_rests_on(owner):
    project = make_project("crowd")
    (worker,) = vote(project, "y")
    its = worker.standings.filter(stage="presence")

    def listed(**fields):
        its.update(**fields)
        return words(owner.get("/p/crowd/workers")).partition("Each share")[0]

    text = listed(state="candidate")
    assert "not yet proven Nothing measures them yet" in text
    assert "candidate" not in text
    agreement = {"yes": [9, 10], "no": [10, 10]}
    assert "1 proven 95% (76–99) of 20 right, going" in listed(agreement=agreement, suspicion=0.01)
    assert "being checked" in listed(suspicion=0.4, check_share=0.5)
    assert "qualified by a curator" in listed(state="qualified", set_by_curator=True)

    worker.answers.update(is_right=True)
    assert "of 1 right on gold 95%" in listed(record={"yes": [1, 1]})
    later = worker.pages.get()
    later.pk, later.saved_answers = None, 100
    later.save()
    assert "old: 100 answers since their last gold" in listed()


def test_a_curator_sees_who_was_stopped_and_reverses_it(owner):
    project = make_project("crowd", images=3)
    page = answer(project, "presence", {"present": False}, new_worker(project))
    worker, address = page.worker, f"/p/crowd/workers/{page.worker_id}"
    standing.stop_careless(worker.standings.get(), from_page_id=page.pk, reason="Always no.")

    assert "Lately stopped as careless: A worker" in words(owner.get("/p/crowd/"))
    assert "stopped as careless 3 answers set aside, still paid" in words(owner.get(address))
    assert "wood: no Set aside" in words(owner.get(address))
    assert "no set aside" in words(owner.get(f"/p/crowd/questions/{page.question_ids[0]}"))

    owner.post(f"{address}/reverse-stop", {"stage": "presence", "reason": ""})
    assert {it.status for it in worker.answers.all()} == {"set_aside"}
    owner.post(f"{address}/reverse-stop", {"stage": "presence", "reason": "They were right."})
    assert {it.status for it in worker.answers.all()} == {"counted"}
    assert "Reverse the stop" not in owner.get(address).text
    assert "stopped" not in owner.get("/p/crowd/").text
