"""With no gold and no curator, answers alone show who has stopped looking."""

from datetime import timedelta

import pytest
from django.db.models import F

from annotation.models import Answer, Standing
from annotation.pipeline import catch_up
from annotation.quality import standing, voiding
from annotation.quality.admission import Closed
from annotation.questions import audits
from annotation.stages import STAGES
from datasets.projects.lifecycle import operator
from tests.support.crowds import (
    always,
    careful,
    coin,
    do_page,
    hire,
    hire_careful,
    play,
    share_wrong,
)
from tests.support.markets import Sitting, run_rounds, start_campaign
from tests.support.study import boxes, know, lease, make_project, model_region, new_worker, submit

pytestmark = pytest.mark.usefixtures("db")

PRESENCE = STAGES["presence"]
BY_CURATOR = {"curator": None, "reason": "I looked"}


def study(preset="crowd", images=200, **rules):
    quality = {"gold_rate": 0.05} | rules.pop("quality", {})
    return make_project(preset, images=images, materials=("wood", "sky"), quality=quality, **rules)


def standing_of(worker, stage="presence"):
    return Standing.objects.get(worker=worker, stage=stage)


def statuses(worker):
    return set(worker.answers.values_list("status", flat=True))


@pytest.fixture
def stopped(db):
    """Someone who always said no, in a study that is under way."""
    project = study()
    play(project, hire_careful(project, 3), rounds=2)
    [worker] = crowd = hire(project, always(False))
    play(project, crowd, rounds=3)
    assert standing_of(worker).careless_from_id
    return worker


@pytest.mark.parametrize("preset", ["crowd", "paper"])
def test_the_careless_are_stopped_within_three_pages_and_the_labels_are_right(db, preset):
    project = study(preset)
    careless, good = hire(project, always(False), always(True), coin()), hire_careful(project, 6)
    play(project, careless | good)

    assert not project.questions.filter(stage="presence", state="open").exists()
    assert share_wrong(project) < 0.04
    for worker in careless:
        assert worker.pages.filter(state="submitted").count() <= 3
        assert statuses(worker) == {"set_aside"}
        with pytest.raises(Closed):
            lease(worker, "presence")
    standings = [*map(standing_of, good)]
    assert {it.state for it in standings} == {"candidate"}
    assert sum(it.is_proven for it in standings) >= 4
    assert min(it.agreement_with_others.value for it in standings if it.agreement) > 0.75


def test_whoever_turns_keeps_the_pages_from_before(db):
    project = study(images=300)
    others, turner = hire_careful(project, 3), new_worker(project)
    play(project, others | {turner: careful(seed=9)}, rounds=2)
    good_pages = list(turner.pages.all())
    play(project, others | {turner: always(False)}, rounds=3)

    set_aside = voiding.set_aside(turner, "presence")
    assert standing_of(turner).state == "suspended"
    assert set(set_aside) == set(turner.answers.exclude(page__in=good_pages))
    assert (
        f"last {set_aside.count()} answers" in turner.events.get(what="stopped as careless").reason
    )


def test_a_page_in_hand_is_saved_and_set_aside(db):
    project = study()
    play(project, hire_careful(project, 3), rounds=2)
    worker = new_worker(project)
    do_page(worker, always(True))
    do_page(worker, always(True))
    worker.standings.update(weighing_owed=False)
    in_hand = lease(worker, "presence")
    worker.standings.update(weighing_owed=True)
    catch_up(project, with_fits=True)

    assert submit(in_hand, {"present": True}).saved_answers == len(in_hand.items)
    assert statuses(worker) == {"set_aside"}
    assert not project.questions.filter(held__gt=0).exists()


def test_a_curator_reverses_a_stop_for_good(stopped):
    counted = stopped.answers.filter(was_counted=True).count()
    standing.reverse_stop(stopped, PRESENCE, **BY_CURATOR | {"curator": operator()})
    stopped.project.learnings.update(is_owed=True)
    catch_up(stopped.project, with_fits=True)

    assert standing_of(stopped).state == "candidate"
    assert stopped.answers.filter(status="counted").count() >= counted > 0
    assert "set_aside" not in statuses(stopped)
    assert not standing_of(stopped).is_proven
    assert lease(stopped, "presence")


def test_a_stop_is_reversed_though_a_curator_had_qualified_them(stopped):
    standing.override(stopped, PRESENCE, "qualified", curator=operator(), reason="A colleague")
    play(stopped.project, {stopped: always(True)}, rounds=3)
    assert standing_of(stopped).state == "suspended"
    standing.reverse_stop(stopped, PRESENCE, **BY_CURATOR)
    assert standing_of(stopped).state == "qualified"


def test_undoing_and_restoring_a_worker_does_not_bring_back_what_was_set_aside(stopped):
    voiding.void_worker(stopped, **BY_CURATOR)
    voiding.restore_worker(stopped, **BY_CURATOR)
    assert statuses(stopped) == {"set_aside"}

    voiding.void_worker(stopped, **BY_CURATOR)
    standing.reverse_stop(stopped, PRESENCE, **BY_CURATOR)
    assert statuses(stopped) == {"void"}
    voiding.restore_worker(stopped, **BY_CURATOR)
    assert "counted" in statuses(stopped)


@pytest.mark.parametrize("excuse", ["none", "setting", "upgrade", "curator"])
def test_some_are_never_stopped(db, excuse):
    project = study(quality={"stop_careless": excuse != "setting"})
    play(project, hire_careful(project, 3), rounds=2)
    worker = new_worker(project)
    if excuse == "curator":
        worker.user = operator()
        worker.save()
    do_page(worker, always(True))
    do_page(worker, always(True))
    if excuse == "upgrade":
        worker.standings.update(watched_after_id=worker.pages.latest("id").pk)
    play(project, hire_careful(project, 2), rounds=2)
    assert ("set_aside" in statuses(worker)) == (excuse == "none")
    assert standing_of(worker).state == ("suspended" if excuse == "none" else "candidate")


def test_one_vote_measures_nobody(db):
    project = study("solo", images=60)
    play(project, hire(project, always(False), careful()))
    assert not project.learnings.exists()
    assert set(Standing.objects.values_list("suspicion", "weighing_owed")) == {(None, False)}


class TestChecks:
    def test_a_run_of_noes_is_met_with_questions_that_are_surely_yes(self, db):
        project = study()
        play(project, hire_careful(project, 3), rounds=2)
        worker = new_worker(project)
        do_page(worker, always(False))
        page = lease(worker, "presence")
        checks = project.questions.filter(pk__in=page.check_ids)
        before = list(checks.order_by("id").values_list("outcome", "tally"))

        assert [outcome for outcome, _ in before] == ["present"] * 10
        assert len({item["material"]["name"] for item in page.items}) == 1
        submit(page, {"present": False})
        assert list(checks.order_by("id").values_list("outcome", "tally")) == before
        assert set(page.answers.filter(is_check=True).values_list("status", flat=True)) == {
            "surplus"
        }
        assert not checks.filter(held__gt=0).exists()

    def test_a_fast_run_waits_for_the_first_evidence_but_not_for_long(self, db):
        project = study()
        fast, slow = new_worker(project), new_worker(project)
        lease(slow, "presence")
        assert [bool(do_page(fast, always(False))) for _ in range(3)] == [True, True, False]
        fast.standings.update(last_page_at=F("last_page_at") - timedelta(minutes=2))
        assert lease(fast, "presence")

    def test_someone_who_works_alone_never_waits_and_is_never_stopped(self, db):
        project = study("paper")
        worker = new_worker(project)
        play(project, {worker: always(False)})
        assert worker.answers.count() == 400


def test_boxes_are_overlapped_until_a_careless_worker_is_known(db):
    project = make_project("crowd", images=150, clicks={"check_proposals": False})
    for image in project.images.all():
        know(image, project.materials.get(), "present")
    project.images.update(questions_owed=True)
    catch_up(project)
    good, bad = [new_worker(project) for _ in range(3)], new_worker(project)
    all_proven = []
    for _ in range(8):
        for worker in *good, bad:
            if standing.standing_of(worker, STAGES["clicks"]).state != "suspended":
                box = (500, 400, 700, 550) if worker == bad else (100, 100, 300, 250)
                submit(lease(worker, "clicks"), boxes(box))
        catch_up(project, with_fits=True)
        all_proven.append(all(standing_of(worker, "clicks").is_proven for worker in good))

    assert statuses(bad) == {"set_aside"}
    assert bad.pages.count() <= 4
    # Proof wears off over pages that happen to have no check, and they then get more.
    assert any(all_proven[:4])
    assert not any("set_aside" in statuses(worker) for worker in good)
    assert set(project.regions.exportable().values_list("x0", "support")) == {(100, 1)}
    lately = Answer.objects.filter(worker__in=good).order_by("-id")[:45]
    assert 0 < sum(answer.is_check for answer in lately) < 15


def test_someone_who_passes_every_box_is_stopped_in_the_audit(db):
    project = make_project("crowd", audit={"page_size": 30, "votes": 3})
    truth = {model_region(project.images.get()).pk: number % 3 > 0 for number in range(90)}
    audits.request_audit(project, "detector v1", is_sample=False)
    catch_up(project)
    bad, *good = [new_worker(project) for _ in range(4)]
    for worker in [bad, *good] * 4:
        if standing.standing_of(worker, STAGES["audit"]).state != "suspended" and (
            page := lease(worker, "audit")
        ):
            regions = [project.questions.get(pk=pk).region_id for pk in page.question_ids]
            submit(
                page, [{"label": "good" if worker == bad or truth[pk] else "bad"} for pk in regions]
            )
            catch_up(project, with_fits=True)

    assert statuses(bad) == {"set_aside"}
    verdicts = {pk: "verified" if is_good else "failed" for pk, is_good in truth.items()}
    assert dict(project.regions.values_list("id", "audit")) == verdicts


def test_a_marketplaces_worker_who_is_stopped_is_paid_in_full(prolific):
    project = study()
    play(project, hire_careful(project, 3), rounds=2)
    campaign = start_campaign(project, "prolific", pages=6, reward="5", budget="100")
    sitting = Sitting(prolific, 1)
    sitting.arrive()
    while page := sitting.lease():
        sitting.answer(page, {"present": False})
        catch_up(project, with_fits=True)
    sitting.hand_in()
    run_rounds(campaign, 2)

    task = campaign.tasks.get()
    assert statuses(task.worker) == {"set_aside"}
    assert task.pages.count() <= 3
    assert list(task.payments.values_list("kind", "state", "amount")) == [("reward", "paid", 5)]
