"""Walks every address of the site as each kind of person."""

import re
from collections import defaultdict
from dataclasses import asdict

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver
from PIL import Image

from annotation import tokens, workers
from annotation.quality import gold
from curation import deciding, exporting, import_jobs, members
from curation.access import Access
from curation.releases import making
from datasets import projects
from datasets.files import store_file, store_image
from datasets.history import Decider
from datasets.importers.base import ImportReport
from datasets.models import Project
from jobs.models import Job
from jobs.progress import no_progress
from ml.models import MaterialMap
from tests.curation import routes
from tests.support.api import add_member
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.pictures import save_picture
from tests.support.study import (
    answer,
    change_study,
    label,
    lease,
    make_project,
    make_region,
    new_worker,
)

PLACEHOLDER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
READERS = {routes.ANYONE, routes.SIGNED_IN, routes.READER, "reader of any"}
CURATORS = READERS | {routes.CURATOR, "curator of any"}
# What each person is, in a private project.
PEOPLE = {
    "anonymous": {routes.ANYONE},
    "worker": {routes.ANYONE, routes.WORKER},
    "viewer": READERS,
    "curator": CURATORS,
    "owner": CURATORS | {routes.OWNER},
    "another project's curator": CURATORS - {routes.READER, routes.CURATOR},
}
# These find nothing even for those who may ask, as the walk's campaign is on no marketplace.
FOR_MARKETPLACES = {"api/work/task", "p/<slug>/campaigns/<campaign_id>/reconcile"}
QUERIES = {"crop.jpg": "box=0,0,50,50", "history": "material=wood", "example": "stage=presence"}


def all_routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        text = PLACEHOLDER.sub(lambda match: f"<{match[1] or match[2]}>", str(pattern.pattern))
        route = prefix + text.strip("^$")
        yield from (
            all_routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]
        )


def run_here(kind, job):
    """With no heartbeat, whose own connection would not see this test's rows."""
    result = kind.work(job, no_progress)
    Job.objects.filter(pk=job.pk).update(state="done", result=result)


@pytest.fixture
def rows(solo, tmp_path):
    """For each placeholder of an address, something that exists."""
    operator, region = projects.operator(), make_region(solo)
    store_image(save_picture(tmp_path / "a.png", (800, 600)), region.image.sha256)
    campaign = start_campaign(solo, "invitations", stage="fine")
    label(solo, "natural wood")
    worker, version = solo.workers.first(), ready_version(solo)
    material_map = MaterialMap.objects.create(image=region.image, version=version)
    Image.new("L", (8, 6)).save(tmp_path / "map.png")
    store_file(tmp_path / "map.png", material_map.file_name)

    job = exporting.start_export(solo, exporting.Order("csv", access=Access.PUBLIC))
    run_here(exporting.export_job, job)
    release = making.start_release(solo, making.Choices("v1"))
    run_here(making.release_job, release.job)
    solo.releases.update(is_published=True)
    imported = import_jobs.start_with_paintings(solo)
    Job.objects.filter(pk=imported.pk).update(state="done", result=asdict(ImportReport()))
    members.invite(solo, "viewer", "", owner=operator)

    solo.images.create(sha256="2", source_name="2.jpg", width=800, height=600, split="train")
    change_study(solo, presence={"votes": 2, "threshold": 1})
    by_curator = answer(
        solo, "presence", [None, {"present": True}], workers.curator_as_worker(solo, operator)
    )
    return {
        "slug": "solo",
        "image_id": region.image_id,
        "material_id": region.material_id,
        "region_id": region.pk,
        "worker_id": worker.pk,
        "job_id": job.pk,
        "answer_id": by_curator.answers.get().pk,
        "question_id": solo.questions.filter(stage="presence").first().pk,
        "gold_id": gold.make_box_gold(region, curator=operator).pk,
        "report_id": worker.reports.create(image=region.image, text="Dark").pk,
        "version_id": version.pk,
        "campaign_id": campaign.pk,
        "visit_id": campaign.visits.get().pk,
        "payment_id": campaign.payments.get().pk,
        "decision_id": deciding.relabel(
            Decider(solo, operator), [region.pk], region.material, None
        ).pk,
        "member_id": solo.members.get().pk,
        "invitation_id": solo.invitations.get().pk,
        "import_id": imported.pk,
        "experiment_id": solo.experiments.create(
            stage="brush", title="A", prompt="B", workers=1
        ).pk,
        "cue_id": region.cues.create(
            version=version,
            label=region.material.fine_labels.first(),
            box_xyxy=region.box_xyxy,
            evidence=[[0, 1]],
        ).pk,
        "picture": "heat",
        "file_name": "dataset.zip",
        "position": 0,
    }


def address(route, rows):
    values = defaultdict(lambda: "1", rows, name="v1" if "releases" in route else "thumbnail.jpg")
    values["table"] = "overlay" if "experiments" in route else "likelihood"
    query = QUERIES.get(route.rpartition("/")[2], "")
    return "/" + re.sub(r"<(\w+)>", lambda match: str(values[match[1]]), route) + f"?{query}"


def replies(client, route, rows):
    """To each method that the route has. Whatever one changes is rolled back."""
    methods = (
        ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS") if "api/" in route else ("GET", "POST")
    )
    cookies = client.cookies.output()
    for method in methods:
        with transaction.atomic():
            body = {"data": "{}", "content_type": "application/json"} if "api/" in route else {}
            reply = client.generic(method, address(route, rows), **body)
            transaction.set_rollback(True)
        client.cookies.load(cookies.replace("Set-Cookie: ", ""))
        if reply.status_code != 405:
            yield method, reply


def is_turned_away(reply):
    sent_to = reply.get("Location", "")
    return reply.status_code in (401, 403, 404) or sent_to.startswith(("/sign-in", "/admin/"))


def test_every_route_has_an_expectation_and_every_expectation_a_route():
    assert {route for route in all_routes() if not route.startswith("admin/")} == set(
        routes.EXPECTED
    )


@pytest.mark.parametrize("person", PEOPLE)
def test_each_person_reaches_just_what_they_should(solo, rows, person):
    client = Client()
    if person == "worker":
        worker = new_worker(solo)
        rows["page_id"] = lease(worker, "presence").pk
        client = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})
    elif person in ("viewer", "curator", "owner"):
        client.force_login(add_member(solo, "somebody", person))
    elif person != "anonymous":
        client.force_login(add_member(make_project("paper"), "somebody", "curator"))
    private = [
        "A worker",
        "Dark",
        *solo.workers.values_list("pseudonym", flat=True),
        "badge gold",
        "€",
    ]

    wrong = []
    # Publishing gives members nothing.
    for is_published in [False] if routes.READER in PEOPLE[person] else [False, True]:
        Project.objects.update(is_published=is_published)
        is_a = PEOPLE[person] | ({routes.READER, "reader of any"} if is_published else set())
        for route in all_routes():
            for method, reply in replies(client, route, rows):
                may = routes.expectation(route)[method not in ("GET", "OPTIONS")] in is_a
                # To the curators' API a worker's token is a wrong one, not none.
                may &= not (person == "worker" and route.startswith("api/projects"))
                if route == "sign-out" or (
                    route == "sign-in/<secret>" and reply.get("Location") == "/"
                ):
                    continue
                if may and route in FOR_MARKETPLACES:
                    assert reply.status_code == 404
                elif is_turned_away(reply) == may:
                    wrong.append((is_published, method, route, reply.status_code))
                if routes.CURATOR not in is_a and not route.startswith(("api/work", "api/schema")):
                    body = reply.getvalue()
                    wrong += [
                        (route, "shows", text)
                        for text in private
                        if text.encode() in body and not reply.streaming
                    ]
    assert wrong == []


def test_another_projects_rows_cannot_be_reached_through_ones_own(rows, client):
    client.force_login(add_member(make_project("paper"), "colleague", "owner"))
    with_rows = [r for r in routes.EXPECTED if re.search(r"<slug>.*<(\w+_id|name)>", r)]
    found = {
        reply.status_code
        for r in with_rows
        for _, reply in replies(client, r, rows | {"slug": "paper"})
    }
    assert (found, len(with_rows) > 60) == ({404}, True)


def test_a_private_project_looks_like_one_that_does_not_exist(solo, client):
    for is_signed_in in (False, True):
        if is_signed_in:
            client.force_login(add_member(make_project("paper"), "colleague", "owner"))
        for root in ("/p/{}/images", "/api/projects/{}"):
            real, unreal = (client.get(root.format(slug)) for slug in ("solo", "nothing"))
            assert (real.status_code, real.content) == (unreal.status_code, unreal.content)
    assert "solo" not in client.get("/").text + client.get("/api/projects").text
