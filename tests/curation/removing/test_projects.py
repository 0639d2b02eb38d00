"""Removing and renaming a project."""

import pytest
from django.test import Client

from annotation.workers import tokens
from benchmarks.everything.addresses import address
from common.errors import Refusal
from curation.releases import making
from curation.removing.targets import Target
from datasets.images.files import read_file
from datasets.models import Project
from datasets.projects import lifecycle
from datasets.storage import store
from ml.data.examples import store_examples
from ml.models import ModelVersion
from tests.support import routes
from tests.support.api import Script, add_member
from tests.support.importing import ingest
from tests.support.models import ready_version
from tests.support.removing import ingest_pictures, remove, row_counts
from tests.support.study import make_project, new_worker
from tests.support.walking import replies
from tests.support.whole_site import fill_project, run_here

ARCHIVE = "/api/projects/solo/releases/v1/dataset.zip"
OUTLASTING = {
    *("User", "Permission", "ContentType", "Project", "ProjectName", "Member", "Release"),
    *("Material", "FineLabel", "Leftover", "LastId", "Worker", "Standing", "ConsentVersion"),
    *("Page", "WorkerEvent", "Campaign", "CampaignEvent", "Task", "Payment"),
    "InstructionsVersion",
    # Names of methods and versions, which all projects share.
    "Maker",
}


def test_only_its_releases_and_its_pay_are_left(solo, tmp_path):
    fill_project(solo, tmp_path)
    Project.objects.update(is_published=True)
    archive = read_file(f"{solo.releases.get().folder}/dataset.zip")

    going = remove(Target.of_project(solo)).going

    assert (going["images"], going["models"], going["experiments"]) == (2, 1, 1)
    assert {model for model, count in row_counts().items() if count} <= OUTLASTING
    assert {name.partition("/")[0] for name in store.names()} == {"releases"}
    assert Client().get(ARCHIVE).getvalue() == archive
    assert "v1" in Client().get("/p/solo/", follow=True).text
    assert Client().get("/api/projects").json()["count"] == 0
    with pytest.raises(Refusal, match="was removed"):
        lifecycle.require_project("solo")


def test_no_page_of_a_removed_project_breaks_or_adds_to_it(solo, tmp_path, client):
    rows = fill_project(solo, tmp_path)
    remove(Target.of_project(solo))
    client.force_login(lifecycle.operator())
    served = {
        route.partition("<slug>")[2].split("/")[1]
        for route in routes.EXPECTED
        if "<slug>" in route
        for _, reply in replies(client, route, rows)
        if reply.status_code != 404
    }
    assert served == {
        *("", "releases", "publishing", "members", "invitations", "workers"),
        *("campaigns", "tasks", "payments", "ledger.csv"),
    }
    for route in "campaigns/new", "workers/invite":
        assert client.post(address(routes.PAGE + route, rows)).status_code == 404


def test_its_name_can_be_used_again_and_its_release_keeps_its_address(solo, tmp_path):
    fill_project(solo, tmp_path)
    Project.objects.update(is_published=True)
    archive = read_file(f"{solo.releases.get().folder}/dataset.zip")
    remove(Target.of_project(solo))

    again = ingest_pictures("solo", tmp_path / "in", a=1)

    assert (again.slug, again == solo) == ("solo", False)
    assert len(Script(again, lifecycle.operator()).ids("images")) == 1
    assert Script(again, lifecycle.operator()).client.get(ARCHIVE).getvalue() == archive
    with pytest.raises(Refusal, match="removed project published"):
        making.start_release(again, making.Choices("v1"))
    run_here(making.release_job, making.start_release(again, making.Choices("v2")).job)


def test_a_folder_makes_a_new_project_once_its_own_is_removed(db, tmp_path):
    project = ingest_pictures("photos", tmp_path / "photos", a=1)
    origin = project.origin
    lifecycle.rename(project, "Holiday")
    assert ingest(lifecycle.name_for_origin(origin), tmp_path / "photos")[0] == project

    remove(Target.of_project(project))
    again, report = ingest(lifecycle.name_for_origin(origin), tmp_path / "photos", is_routine=True)
    assert (again.name, report.added) == ("photos", 1)


def test_a_model_that_another_project_started_from_stays(solo, paper):
    first, lent, _ = (ready_version(solo) for _ in range(3))
    ModelVersion.objects.filter(pk=lent.pk).update(started_from=first)
    ModelVersion.objects.filter(pk=ready_version(paper).pk).update(started_from=lent)
    for version in solo.model_versions.all():
        store_examples([], version.data_name)

    effects = remove(Target.of_project(solo))

    assert (effects.going["models"], effects.models_kept) == (1, 2)
    assert set(solo.model_versions.all()) == {first, lent}
    assert set(store.names()) == {first.data_name, lent.data_name}


def test_a_renamed_project_answers_to_every_name_that_it_has_had(solo, client):
    link, script = tokens.worker_path(new_worker(solo)), Script(solo, lifecycle.operator())
    for name in "Second name", "Third":
        reply = script.client.patch(script.root, {"name": name}, "application/json").json()

    assert (reply["name"], reply["slug"]) == ("Third", "solo")
    assert {lifecycle.require_project(name) for name in ("solo", "second name", "Third")} == {solo}
    assert script.client.get("/api/projects/third").json() == reply
    assert "Third" in client.get(link).text
    with pytest.raises(Refusal, match="still answers to"):
        make_project("solo", name="Second name")


@pytest.mark.parametrize("name", ["Paper", "?", "x" * 101, "a\0b"])
def test_a_bad_name_is_refused_and_kept_in_its_field(solo, paper, client, name):
    client.force_login(add_member(solo, "boss", "owner"))
    page = client.post("/p/solo/rename", {"name": name}).text
    assert ('role="alert"' in page, f'value="{name}"' in page) == (True, True)
    assert Project.objects.get(pk=solo.pk).name == "solo"
