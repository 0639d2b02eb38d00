import pytest

from tests.support.commands import impasto
from tests.support.models import ready_version
from tests.support.study import answer, lease, make_project, model_region, new_worker

AUDIT = "models/detector/1/audit"


@pytest.fixture
def project(db):
    project = make_project("solo", images=3, audit={"sample": 2})
    ready_version(project)
    project.model_versions.update(is_current=True)
    for image in project.images.all():
        model_region(image)
    return project


def test_a_script_starts_reads_widens_and_stops_an_audit(project, script_for):
    script = script_for(project)
    assert script.get(AUDIT) == {"version": "detector v1", "waiting": 0, "precision": []}
    started = script.post(AUDIT)
    assert (started["waiting"], started["precision"][0]["good"]) == (2, None)

    answer(project, "audit", [{"label": "good"}, {"label": "bad"}])
    mean, wood = script.get(AUDIT)["precision"]
    assert (wood["name"], wood["judged"], mean["good"]) == ("wood", 2, 0.5)
    assert mean["low"] < 0.5 < mean["high"]

    assert script.post(AUDIT, all=True)["waiting"] == 1
    assert script.client.delete(f"{script.root}/{AUDIT}").json()["waiting"] == 0
    script.post("models/detector/2/audit", 404)
    script.post("models/nothing/0/audit", 404)


def test_the_command_does_the_same(project):
    assert impasto("audit", "solo", "detector", "--start")["waiting"] == 2
    answer(project, "audit", {"label": "good"})
    assert impasto("audit", "solo", "detector")["precision"][0]["good"] == 1
    assert impasto("audit", "solo", "detector", "--all")["waiting"] == 1
    assert impasto("audit", "solo", "detector", "--stop")["waiting"] == 0
    assert lease(new_worker(project), "audit") is None
    assert "no finished detector v7" in impasto("audit", "solo", "detector", "--number", 7)["error"]
