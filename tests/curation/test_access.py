"""Walks every address of the site as each kind of person."""

import io
import re
import zipfile

import pytest
from django.test import Client

from annotation.campaigns import invited
from annotation.workers import tokens
from benchmarks.everything.addresses import address, all_routes
from curation.common.access import Access
from curation.exports import orders
from curation.removing.targets import Target
from datasets.models import Project
from tests.support import routes
from tests.support.api import add_member
from tests.support.markets import curator
from tests.support.removing import remove
from tests.support.study import (
    lease,
    make_project,
    new_worker,
)
from tests.support.walking import replies
from tests.support.whole_site import fill_project, run_here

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
FOR_MARKETPLACES = {
    "api/work/task",
    *(f"{root}{routes.CAMPAIGN}/reconcile" for root in (routes.PAGE, routes.API)),
}


@pytest.fixture
def rows(solo, tmp_path):
    return fill_project(solo, tmp_path)


def is_turned_away(reply):
    sent_to = reply.get("Location", "")
    return reply.status_code in (401, 403, 404) or sent_to.startswith(("/sign-in", "/admin/"))


def private_texts(project):
    """What only curators may see: who worked, what they reported, the gold and the pay."""
    pseudonyms = project.workers.values_list("pseudonym", flat=True)
    return {"A worker", "Dark", *pseudonyms, "badge gold", "€"}


def shown_in(reply, texts):
    """Those of the texts that a page, a download or any file of an archive holds."""
    body = reply.getvalue()
    if zipfile.is_zipfile(io.BytesIO(body)):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
    return {text for text in texts if text.encode() in body}


def test_every_route_has_an_expectation_and_every_expectation_a_route():
    assert {route for route in all_routes() if not route.startswith("admin/")} == set(
        routes.EXPECTED
    )


@pytest.mark.parametrize("person", PEOPLE)
@pytest.mark.slow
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
    private = private_texts(solo)

    # With work left, the gold's labels would be withheld from the public.
    solo.questions.filter(state="open").update(state="cancelled")
    solo.images.update(questions_owed=False)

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
                    wrong += [(route, "shows", text) for text in shown_in(reply, private)]
    assert wrong == []


def test_each_private_text_is_found_where_the_owner_is_shown_it(solo, rows, owner):
    """Or the walk above could miss a leak: in a page, a streamed table or an archive."""
    job = orders.start_export(solo, orders.Order("csv", access=Access.OWNER))
    run_here(orders.export_job, job)
    private, found = private_texts(solo), {}
    for route in routes.EXPECTED:
        if "<slug>" in route:
            found[route] = shown_in(owner.get(address(route, rows | {"job_id": job.pk})), private)
    assert set().union(*found.values()) == private
    assert found[f"{routes.PAGE}ledger.csv"]
    assert found[f"{routes.API}exports/<job_id>/download"]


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


def test_the_api_of_a_removed_project_serves_only_its_releases_pay_and_people(solo, rows, owner):
    campaign = solo.campaigns.get()
    invited.start_payout(campaign, curator=curator())
    invited.end_payout(campaign, is_paid=True, seen_total=campaign.reward, curator=curator())
    remove(Target.of_project(solo))
    served = {
        route.removeprefix(routes.API)
        for route in routes.EXPECTED
        if route.startswith(routes.API)
        for _, reply in replies(owner, route, rows)
        if reply.status_code != 404
    }
    assert {route.partition("/")[0] for route in served} == {
        *("releases", "members", "invitations", "workers"),
        *("campaigns", "tasks", "payments", "ledger.csv"),
    }
    assert not served & {"workers/invite", "campaigns/terms", "campaigns/quote", "campaigns/launch"}
