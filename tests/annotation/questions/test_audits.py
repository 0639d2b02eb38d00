from collections import Counter

import pytest

from annotation.models import Question
from annotation.pages.progress import study_progress
from annotation.pipeline import catch_up
from annotation.quality import voiding
from annotation.questions import audits
from datasets.labels import review
from datasets.projects import lifecycle
from tests.support.study import (
    answer,
    change_study,
    lease,
    make_project,
    model_region,
    new_worker,
    submit,
)

V1 = "detector v1"


def audited(*, each, is_sample=True, materials=("wood", "glass"), **rules):
    project = make_project("paper", materials=materials, audit=rules)
    for name in materials * each:
        model_region(project.images.get(), material=name)
    audits.request_audit(project, V1, is_sample=is_sample)
    catch_up(project)
    return project


def cast(project, votes):
    labels = {"g": "good", "b": "bad"}
    return [answer(project, "audit", {"label": labels[vote]}).worker for vote in votes]


def test_the_stage_is_out_of_sight_until_there_is_an_audit(solo):
    assert "audit" not in [progress.stage.name for progress in study_progress(solo, {})]
    assert "audit" in [progress.stage.name for progress in study_progress(audited(each=1), {})]


def test_the_sample_comes_in_shuffled_sets_of_ten_of_each_material(db):
    project = audited(each=130, page_size=20)
    asked = project.regions.filter(audit="asked")
    assert Counter(asked.values_list("material__name", flat=True)) == {"wood": 100, "glass": 100}
    assert asked.filter(pk__gt=project.regions.order_by("id")[200].pk).exists()

    worker = new_worker(project)
    for _ in range(3):
        page = answer(project, "audit", {"label": "good"}, worker)
        names = [item["material"]["name"] for item in page.items]
        assert Counter(names) == {"wood": 10, "glass": 10}
        assert sorted(names) != names != sorted(names, reverse=True)
        assert "score" not in str(page.items)


def test_asking_again_adds_nothing_and_verifying_all_adds_the_rest(db):
    project = audited(each=5, sample=3)
    assert audits.request_audit(project, V1, is_sample=True) == 0
    assert audits.request_audit(project, V1, is_sample=False) == 4


@pytest.mark.parametrize(("votes", "verdict"), [("gggbb", "verified"), ("bbbgg", "failed")])
def test_all_five_votes_are_asked_for_and_the_majority_decides(db, votes, verdict):
    project = audited(each=1, materials=("wood",))
    cast(project, votes[:4])
    assert project.regions.get().audit == "asked"
    cast(project, votes[4])
    region = project.regions.get()
    assert (region.audit, region.origin, region.is_left_out) == (
        verdict,
        "model",
        verdict == "failed",
    )
    assert project.regions.exportable().exists() == (verdict == "verified")
    assert lease(new_worker(project), "audit") is None


def test_precision_by_material_with_a_curators_word_winning(db):
    project = audited(each=4, votes=3, is_sample=False)
    wood_ids = set(project.regions.filter(material__name="wood").values_list("id", flat=True))
    for dissents in (False, False, True):
        page = lease(new_worker(project), "audit")
        regions = [Question.objects.get(pk=pk).region_id for pk in page.question_ids]
        is_good = [pk in wood_ids and not dissents for pk in regions]
        answer(project, "audit", [{"label": "good" if g else "bad"} for g in is_good], page.worker)
    review.review_region(
        project.regions.get(pk=min(wood_ids)), keep=False, curator=lifecycle.operator()
    )

    everything, wood, glass = audits.precision(project, V1)
    assert [row.precision.value for row in (everything, wood, glass)] == [3 / 8, 3 / 4, 0]
    assert wood.good_vote_share == pytest.approx(2 / 3)
    # Wilson's interval for 3 of 4.
    assert (wood.precision.low, wood.precision.high) == pytest.approx((0.301, 0.954), abs=0.001)


def test_undoing_a_voter_takes_the_verdict_back(db):
    project = audited(each=1, materials=("wood",), votes=1)
    (voter,) = cast(project, "g")
    voiding.void_worker(voter, curator=lifecycle.operator(), reason="Careless")
    catch_up(project)
    assert project.regions.get().audit == "asked"


def test_a_stopped_audit_keeps_its_votes_for_when_it_goes_on(db):
    project = audited(each=1, materials=("wood",), votes=2)
    cast(project, "g")
    audits.stop_audit(project, V1)
    catch_up(project)
    assert lease(new_worker(project), "audit") is None

    audits.request_audit(project, V1, is_sample=True)
    catch_up(project)
    cast(project, "g")
    assert project.regions.get().audit_votes == {"good": 2}


def test_stop_just_after_the_last_vote_then_audit_again(solo):
    model_region(solo.images.get())
    audits.request_audit(solo, V1, is_sample=True)
    catch_up(solo)
    submit(lease(new_worker(solo), "audit"), {"label": "bad"})
    audits.stop_audit(solo, V1)  # Before the background task has written the verdict.
    catch_up(solo)
    assert solo.regions.get().audit == "failed"
    audits.request_audit(solo, V1, is_sample=True)
    catch_up(solo)
    assert (solo.regions.get().audit, solo.regions.exportable().count()) == ("failed", 0)


@pytest.mark.parametrize("vote", ["good", "bad"])
def test_a_reopened_region_is_unjudged_and_stays_so_when_the_audit_stops(solo, vote):
    model_region(solo.images.get())
    audits.request_audit(solo, V1, is_sample=True)
    catch_up(solo)
    answer(solo, "audit", {"label": vote})
    change_study(solo, audit={"votes": 5})
    assert solo.regions.exportable().get().audit == "asked"
    assert (audits.precision(solo, V1)[0].precision, audits.count_waiting(solo, V1)) == (
        None,
        1,
    )
    audits.stop_audit(solo, V1)
    catch_up(solo)
    assert solo.regions.exportable().get().audit == "unasked"
