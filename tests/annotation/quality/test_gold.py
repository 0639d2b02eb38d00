import random
from collections import Counter

import pytest
from django.test import Client

from annotation.models import Answer, Gold, Question
from annotation.pipeline import catch_up
from annotation.quality import gold
from annotation.questions import slots
from annotation.stages import STAGES
from annotation.stages.base import Reply
from annotation.workers import tokens
from common.errors import Refusal
from datasets.labels import review
from datasets.projects import lifecycle
from tests.support.gold import do_page, make_gold_project, presence_gold, region_gold, truths
from tests.support.study import (
    LARGE_BOX,
    answer,
    boxes,
    change_study,
    label,
    lease,
    make_project,
    make_region,
    mark,
    new_worker,
    presence_states,
    submit,
    vote,
)

ELSEWHERE = (500, 400, 700, 550)


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def qualified(project):
    return new_worker(project, STAGES)


def test_a_page_of_forty_holds_six_gold_half_of_them_yes_at_changing_places(db):
    project = make_gold_project(images=80, yes=6, no=9)
    pages = [lease(qualified(project), "presence") for _ in range(3)]

    for page in pages:
        assert Counter(truths(page)) == {None: 34, True: 3, False: 3}
    assert len({tuple(map(bool, page.gold_ids)) for page in pages}) == 3
    assert sum(Question.objects.values_list("held", flat=True)) == 3 * 34


def test_gold_is_never_repeated_and_work_goes_on_when_it_runs_out(db):
    worker = qualified(make_gold_project(images=160, yes=4, no=9))
    shown = [Counter(truths(do_page(worker))) for _ in range(4)]

    assert [(page[True], page[False]) for page in shown] == [(3, 3), (1, 1), (0, 0), (0, 0)]
    assert [page.total() for page in shown] == [40] * 4
    assert worker.answers.filter(status="gold").count() == 8


def test_pages_of_one_question_are_gold_at_the_set_rate(db):
    project = make_gold_project(
        images=100, yes=25, no=25, presence={"page_size": 1}, quality={"gold_rate": 0.25}
    )
    worker = qualified(project)
    assert 15 <= sum(any(do_page(worker).gold_ids) for _ in range(100)) <= 35


def test_the_api_shows_gold_like_any_question_and_says_nothing_of_it_afterwards(db):
    worker = qualified(make_gold_project(images=60, yes=3, no=3))
    client = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})
    counts = client.get("/api/work/stages").json()
    page = client.post("/api/work/pages", {"stage": "presence"}, "application/json").json()

    items = [item | {"thumbnail": len(item["thumbnail"])} for item in page["items"]]
    assert items == [items[0]] * 40
    assert set(page) == {
        "id",
        "stage",
        "kind",
        "expires_at",
        "pay",
        "items",
        "media",
        "instructions",
    }
    assert client.get("/api/work/stages").json() == counts
    assert (counts[0]["waiting"], counts[0]["waiting_is_exact"]) == (10, False)

    answers = [{"position": at, "content": {"present": True}} for at in range(40)]
    url = f"/api/work/pages/{page['id']}/submit"
    receipt = client.post(url, {"answers": answers}, "application/json").json()
    assert (receipt["saved_answers"], receipt["notice"], receipt["feedback"]) == (40, "", [])
    assert Counter(worker.answers.values_list("is_right", flat=True))[False] == 3


def test_leasing_a_page_again_shows_the_same_gold_with_the_same_questions(db):
    worker = qualified(make_gold_project(images=60, yes=20, no=20))
    first = lease(worker, "presence")
    slots.release_pages(worker.pages.all())
    assert set(lease(worker, "presence").question_ids) == set(first.question_ids)


def test_a_label_that_a_curator_overruled_is_not_proposed(db):
    project = make_project("paper", quality={"all_votes_share": 1.0})
    vote(project, "yyyyy")
    [proposed] = gold.unanimous(project, STAGES["presence"])
    review.decide_presence(
        proposed.image, proposed.material, present=False, curator=lifecycle.operator()
    )
    assert not gold.unanimous(project, STAGES["presence"]).exists()


def test_accepting_another_region_leaves_box_gold_alone(solo):
    vote(solo, "y")
    mark(solo, LARGE_BOX, ELSEWHERE)
    chosen, other = solo.regions.order_by("id")
    made = region_gold("clicks", chosen)
    review.review_region(other, keep=True, curator=lifecycle.operator())
    catch_up(solo)
    assert gold.live_gold(solo).values_list("id", "truth").get() == (made.pk, made.truth)


def test_with_gold_in_use_one_page_does_not_repeat_the_last_ones_images(db):
    project = make_project(
        "paper", images=200, materials=("wood", "sky"), quality={"gold_rate": 0.15}
    )
    worker = qualified(project)
    first, second = (answer(project, "presence", {"present": False}, worker) for _ in range(2))
    shown = Question.objects.filter(pk__in=first.question_ids + second.question_ids)
    assert shown.values("image").distinct().count() > 60


def test_five_unanimous_votes_are_proposed_until_they_are_gold(db):
    project = make_project("paper", images=3, quality={"all_votes_share": 1.0})
    for dissent in (True, True, True, True, False):
        page = lease(qualified(project), "presence")
        order = sorted(page.question_ids)
        submit(
            page, [{"present": [True, False, dissent][order.index(pk)]} for pk in page.question_ids]
        )
    catch_up(project)

    present, absent = gold.unanimous(project, STAGES["presence"]).order_by("id")
    assert (present.tally, absent.tally) == ({"yes": 5}, {"no": 5})
    presence_gold(present.image, present.material)
    assert list(gold.unanimous(project, STAGES["presence"])) == [absent]


def test_a_doubtful_label_cannot_be_gold(paper):
    vote(paper, "ynn")
    with pytest.raises(Refusal, match="Decide it first"):
        presence_gold(paper.images.get(), paper.materials.get())


def test_gold_keeps_its_label_under_a_stricter_rule(solo):
    region = make_region(solo)
    label(solo, "natural wood")
    presence_gold(region.image, region.material)
    region_gold("clicks", region)
    region_gold("fine", region)
    change_study(solo, presence={"votes": 5}, clicks={"workers": 3}, fine={"votes": 5})

    assert not solo.questions.filter(state="open").exists()
    assert (presence_states(solo), solo.regions.get().fine_label.name) == (
        ["present"],
        "natural wood",
    )


def test_gold_follows_a_curators_change_of_mind_and_old_marks_are_dropped(db):
    project = make_gold_project(images=40, yes=1, no=1)
    worker = qualified(project)
    do_page(worker, mistakes=2)
    assert worker.standings.get(stage="presence").record == {"yes": [0, 1], "no": [0, 1]}

    question = Gold.objects.get(group="yes").question
    review.decide_presence(
        question.image, question.material, present=False, curator=lifecycle.operator()
    )
    catch_up(project)
    assert gold.live_gold(project).get(question=question).truth == {"present": False}
    assert worker.standings.get(stage="presence").record == {"no": [0, 1]}


@pytest.mark.parametrize(
    ("drawn", "is_exhaustive", "score", "is_right"),
    [
        ([LARGE_BOX], False, 1, True),
        ([(100, 100, 200, 250)], False, 0.5, False),
        ([LARGE_BOX, ELSEWHERE], False, 1, True),
        ([LARGE_BOX, ELSEWHERE], True, 0.5, False),
        ([ELSEWHERE], False, None, None),
        ([ELSEWHERE], True, 0, False),
        ([(0, 0, 800, 590)], False, 0, False),
        ([], False, 0, False),
    ],
)
def test_a_box_is_scored_against_the_instance_it_matches(
    solo, drawn, is_exhaustive, score, is_right
):
    truth = Gold(truth={"boxes": [LARGE_BOX, (0, 0, 50, 50)]}, is_exhaustive=is_exhaustive)
    item = {"material": {"name": "wood"}, "image": {"width": 800, "height": 600}}
    grade = STAGES["clicks"].grade(Reply(boxes(*drawn), ""), truth, item, solo.rules)
    assert (grade.score, grade.is_right) == (score, is_right)


def test_exhaustive_box_gold_takes_in_the_images_other_regions(solo):
    vote(solo, "y")
    mark(solo, LARGE_BOX, ELSEWHERE)
    made = region_gold("clicks", solo.regions.earliest("id"))
    assert len(made.truth["boxes"]) == 1

    gold.set_exhaustive(made, is_exhaustive=True)
    live = gold.live_gold(solo).get()
    assert (len(live.truth["boxes"]), live.is_exhaustive) == (2, True)


def test_answers_to_gold_never_become_votes_or_regions(db):
    project = make_project("solo", images=2, quality={"gold_rate": 0.5}, clicks={"page_size": 2})
    made = region_gold("clicks", make_region_in_first(project))
    answer(project, "clicks", boxes(ELSEWHERE))
    assert Answer.objects.get(gold=made).status == "gold"

    gold.retire(made)
    change_study(project, clicks={"workers": 2})
    made.question.refresh_from_db()
    assert (made.question.votes, made.question.image.regions.count()) == (1, 1)


def make_region_in_first(project):
    vote(project, "y")
    answer(project, "clicks", [boxes(LARGE_BOX), None])
    return project.regions.get()
