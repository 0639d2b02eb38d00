"""Gold through the API, and in the stages that are asked on request."""

import pytest

from annotation.experiments.responses import read_responses
from annotation.experiments.running import switch
from annotation.models import Gold
from annotation.pipeline import catch_up
from annotation.quality.admission import Closed
from annotation.questions import audits
from annotation.workers import invitations
from curation.common.embargo import embargo_for
from datasets.projects.lifecycle import operator
from datasets.study.files import read_study
from datasets.study.rules import Rules
from tests.support.api import Script
from tests.support.experiments import open_experiment, stroke
from tests.support.study import (
    add_region,
    lease,
    make_project,
    make_region,
    model_region,
    new_worker,
    submit,
)

HALF_GOLD = {"gold_rate": 0.5, "tutorial_size": 2}
MARK, ELSEWHERE = ({"marks": [[stroke(point)]]} for point in [(150, 150), (280, 230)])


def test_gold_is_made_from_an_offer_listed_and_retired(solo, script_for):
    script, region = script_for(solo), make_region(solo)
    for stage, truth in [("presence", {"present": True}), ("clicks", {"region_ids": [region.pk]})]:
        [offer] = script.get(f"stages/{stage}/gold/offers")
        made = script.post(f"stages/{stage}/gold", 201, **offer)
        assert truth.items() <= made["truth"].items()
        assert script.get(f"stages/{stage}/gold")["results"] == [made]
        assert script.get(f"stages/{stage}/gold/offers") == []

    assert script.client.delete(f"{script.root}/gold/{made['id']}").status_code == 204
    assert script.get("stages/clicks/gold")["count"] == 0


def test_what_cannot_be_gold_is_refused(solo, script_for):
    script, region = script_for(solo), make_region(solo)
    for stage, body, cause in [
        ("fine", {"region": region.pk}, "Only a settled label"),
        ("audit", {"region": region.pk}, "Only a settled label"),
        ("presence", {"region": region.pk}, "Only a settled label"),
        ("clicks", {}, "Give an answer"),
    ]:
        assert cause in script.post(f"stages/{stage}/gold", 400, **body)["detail"]
    script.post("stages/nothing/gold", 404, region=region.pk)
    assert not solo.golds.exists()
    assert solo.regions.get().review == "unreviewed"


class TestTheAudit:
    @pytest.fixture
    def project(self, db):
        """Ten regions under audit, of which three are gold as good and three as bad."""
        project = make_project("paper", images=10, quality=HALF_GOLD, audit={"test_size": 2})
        regions = [model_region(image) for image in project.images.order_by("id")]
        audits.request_audit(project, "detector v1", is_sample=False)
        script = Script(project, operator())
        for region, verdict in zip(regions, ["accept", "reject"] * 3, strict=False):
            script.post("review/verdict", regions=[region.pk], verdict=verdict)
            script.post("stages/audit/gold", 201, region=region.pk)
        return project

    def test_stops_someone_who_finds_every_box_good(self, project):
        worker = new_worker(project)
        kinds = [submit(lease(worker, "audit"), {"label": "good"}).kind for _ in range(3)]
        assert kinds == ["tutorial", "test", "test"]
        with pytest.raises(Closed):
            lease(worker, "audit")
        assert not project.questions.filter(stage="audit", votes__gt=0).exists()

    def test_mixes_good_and_bad_gold_into_work(self, project):
        page = lease(new_worker(project, ["audit"]), "audit")
        groups = Gold.objects.filter(pk__in=page.gold_ids).values_list("group", flat=True)
        assert sorted(groups) == ["bad", "bad", "good", "good"]
        assert {tuple(item) for item in page.items} == {("material", "image", "box")}

    def test_does_not_wait_for_votes_on_gold(self, project):
        assert audits.count_waiting(project, "detector v1") == 4

    def test_keeps_a_verdict_that_is_gold(self, project):
        rejected = project.regions.filter(review="rejected").first()
        refusal = Script(project, operator()).post(
            "review/verdict", 400, regions=[rejected.pk], verdict="accept"
        )
        assert "would change gold" in refusal["detail"]

    def test_withholds_its_gold_from_the_public_until_it_is_over(self, project):
        assert embargo_for(project).stages == ("Audit",)
        audits.stop_audit(project, "detector v1")
        catch_up(project)
        assert embargo_for(project).stages == ()

    def test_of_a_study_stored_before_it_had_gold_needs_no_test(self):
        stored = read_study("paper").rules.model_dump()
        stored["audit"] = {"votes": 5, "sample": 100, "page_size": 150, "min_seconds": 0.5}
        assert not Rules.model_validate(stored).audit.needs_qualification


def with_catch_trials(stage, reply, *, regions):
    """A curator answers half of the trials, and makes each answer gold."""
    project = make_project("paper", images=regions, quality=HALF_GOLD)
    for image in project.images.all():
        add_region(image)
    experiment = open_experiment(project, stage, workers=3)
    curator, script = (
        invitations.curator_as_worker(project, operator()),
        Script(project, operator()),
    )
    while (left := regions // 2 - curator.answers.count()) > 0:
        page = lease(curator, stage)
        submit(page, [reply(item) for item in page.items[:left]])
    while offered := script.get(f"stages/{stage}/gold/offers"):
        script.post(f"stages/{stage}/gold", 201, answer=offered[0]["answer"])
    return experiment


def choosing(condition):
    return lambda item: {
        "side": "left" if item["left"].endswith(condition) else "right",
        "response_seconds": 2,
    }


def work(worker, stage, reply):
    while page := lease(worker, stage):
        submit(page, [reply(item) for item in page.items])


class TestExperiments:
    def test_catch_trials_stop_someone_who_does_not_look_and_stay_out_of_the_results(self, db):
        experiment = with_catch_trials("comparison", choosing("A"), regions=24)
        project = experiment.project
        careful, careless = new_worker(project), new_worker(project)
        work(careful, "comparison", choosing("A"))
        with pytest.raises(Closed):
            work(careless, "comparison", choosing("B"))

        assert careful.standings.get().state == "qualified"
        catch_ids = set(project.golds.values_list("question__trial", flat=True))
        answered = {response.trial.pk for response in read_responses(experiment).each}
        assert (len(catch_ids), len(answered), catch_ids & answered) == (12, 12, set())
        [shown] = Script(project, operator()).get("experiments")["results"]
        assert (shown["regions"], shown["wanted"]) == (12, 36)

    @pytest.mark.parametrize(
        ("gold", "given", "score"),
        [
            (MARK, MARK, 1),
            (MARK, ELSEWHERE, 0),
            (MARK, {"marks": []}, 0),
            ({"marks": []},) * 2 + (1,),
        ],
    )
    def test_marks_are_graded_by_their_overlap(self, db, gold, given, score):
        worker = new_worker(with_catch_trials("brush", lambda item: gold, regions=2).project)
        work(worker, "brush", lambda item: given)
        graded = worker.answers.get(status="gold")
        assert (graded.score, graded.is_right) == (score, bool(score))

    def test_a_stopped_experiments_catch_trials_are_not_asked_in_another(self, db):
        first = with_catch_trials("brush", lambda item: MARK, regions=4)
        switch(first, is_on=False)
        open_experiment(first.project, "brush", title="Second")
        assert not any(lease(new_worker(first.project), "brush").gold_ids)

    def test_their_gold_is_on_the_pages_and_withholds_nothing(self, owner):
        project = with_catch_trials("comparison", choosing("B"), regions=2).project
        assert "wood: chose “B”" in owner.get("/p/paper/gold?stage=comparison").text
        assert embargo_for(project).stages == ()
