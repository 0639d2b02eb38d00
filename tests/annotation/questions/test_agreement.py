import pytest

from annotation.pipeline import catch_up
from annotation.questions import agreement
from annotation.stages import STAGES
from datasets.labels import review
from datasets.projects import lifecycle
from tests.support.study import (
    change_study,
    lease,
    make_project,
    new_worker,
    presence_states,
    question,
    submit,
    vote,
)


def answer_all(worker, says_yes):
    """`says_yes` is given each question's number, counting from 0."""
    first_id = worker.project.questions.earliest("id").pk
    while page := lease(worker, "presence"):
        submit(page, [{"present": says_yes(pk - first_id)} for pk in page.question_ids])
    catch_up(worker.project)


def test_about_one_question_in_twenty_gets_all_five_votes(db):
    project = make_project("paper", images=200, materials=("wood", "sky", "gem"))
    change_study(project, quality={"all_votes_share": 0.05}, presence={"page_size": 100})
    for _ in range(5):
        answer_all(new_worker(project, STAGES), lambda number: False)

    sampled = project.questions.filter(gets_all_votes=True)
    assert 10 <= sampled.count() <= 55
    assert set(sampled.values_list("votes", flat=True)) == {5}
    assert set(project.questions.filter(gets_all_votes=False).values_list("votes", flat=True)) == {
        2
    }
    assert agreement.alphas(project, "presence")[0].questions == sampled.count()


def test_alpha_is_given_for_the_stage_and_each_material(db):
    project = make_project(
        "paper",
        images=2,
        materials=("wood", "sky"),
        presence={"votes": 2},
        quality={"all_votes_share": 1.0},
    )
    # Questions 0 and 2 are about wood, 1 and 3 about sky.
    answer_all(new_worker(project, STAGES), lambda number: number in (0, 1))
    answer_all(new_worker(project, STAGES), lambda number: number in (0, 3))

    rows = [(row.name, row.questions, row.alpha) for row in agreement.alphas(project, "presence")]
    assert rows == [("All materials", 4, pytest.approx(0.125)), ("wood", 2, 1), ("sky", 2, -0.5)]


def test_a_split_vote_is_disputed_until_a_curator_settles_it(paper):
    vote(paper, "yynn")
    [disputed] = agreement.disputed(paper)
    review.decide_presence(
        disputed.image, disputed.material, present=True, curator=lifecycle.operator()
    )
    assert not agreement.disputed(paper).exists()


def test_the_fit_doubts_a_label_that_only_naysayers_gave_and_changes_none(db):
    project = make_project(
        "paper",
        images=60,
        presence={"votes": 5, "threshold": 0.6},
        quality={"all_votes_share": 1.0, "stop_careless": False},
    )
    # Three say no to most of the wood, each to different images, and all to the first.
    for worker in range(3):
        answer_all(new_worker(project, STAGES), lambda n, w=worker: n % 2 == 0 < n and n % 3 == w)
    for _ in range(2):
        answer_all(new_worker(project, STAGES), lambda number: number % 2 == 0)
    labels = presence_states(project)

    catch_up(project, with_fits=True)
    doubted = project.questions.filter(probability__lt=0.5)
    assert project.questions.earliest("id") in doubted
    assert agreement.disputed(project).first() in doubted
    assert presence_states(project) == labels


@pytest.mark.parametrize(("record", "state"), [([30, 30], ["present"]), (None, [])])
def test_under_the_weighted_rule_two_proven_workers_settle_and_two_strangers_do_not(
    db, record, state
):
    project = make_project("paper", presence={"rule": "weighted"})
    for _ in range(2):
        worker = new_worker(project, STAGES)
        worker.standings.update(record={"yes": record, "no": record} if record else {})
        answer_all(worker, lambda number: True)
    assert presence_states(project) == state

    support = question(project, "presence").support
    change_study(project, quality={"gold_rate": 0.1})
    assert (question(project, "presence").support, presence_states(project)) == (support, state)
