import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation import tokens
from annotation.quality import gold
from curation import exporting, sign_in, urls
from curation.models import SignInLink
from datasets import projects
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.study import label, make_project, make_region, new_worker


@pytest.fixture
def project_paths(solo):
    """Every address under a project, filled in with rows that exist."""
    region = make_region(solo)
    campaign = start_campaign(solo, "invitations", stage="fine")
    label(solo, "natural wood")
    values = {
        "image_id": region.image_id,
        "material_id": region.material_id,
        "region_id": region.pk,
        "worker_id": solo.workers.first().pk,
        "job_id": exporting.start_export(solo, "csv", with_images=False).pk,
        "answer_id": solo.workers.first().answers.first().pk,
        "question_id": solo.questions.first().pk,
        "gold_id": gold.make_box_gold(region, curator=projects.operator()).pk,
        "report_id": solo.workers.first().reports.create(image=region.image, text="Dark").pk,
        "version_id": ready_version(solo).pk,
        "campaign_id": campaign.pk,
        "visit_id": campaign.visits.get().pk,
        "payment_id": campaign.payments.get().pk,
    }

    def fill(pattern):
        route = str(pattern.pattern)
        if route.startswith("^"):
            return f"images/{region.image_id}/thumbnail.jpg"
        return re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), route)

    pages = [f"/p/solo/{fill(pattern)}" for pattern in urls.project_patterns]
    return pages + [f"/api/projects/solo/{fill(pattern)}" for pattern in urls.export_patterns]


def statuses(client, paths):
    replies = [(path, call(path)) for path in paths for call in (client.get, client.post)]
    assert len(replies) > 40
    return {
        (reply.status_code, reply.get("Location"))
        for _, reply in replies
        if reply.status_code != 405
    }


@pytest.mark.parametrize("is_worker", [False, True])
def test_strangers_and_workers_reach_no_curators_address(solo, project_paths, is_worker):
    headers = {"Authorization": f"Bearer {tokens.worker_token(new_worker(solo))}"}
    client = Client(headers=headers if is_worker else {})
    assert statuses(client, project_paths) == {(302, "/sign-in"), (401, None)}


def test_a_curator_of_another_project_finds_nothing(project_paths, client):
    client.force_login(projects.add_curator(make_project("paper"), "colleague"))
    assert statuses(client, project_paths) == {(404, None)}
    assert "/p/solo/" not in client.get("/").text


def test_another_projects_rows_cannot_be_reached_through_ones_own(project_paths, client):
    client.force_login(projects.add_curator(make_project("paper"), "colleague"))
    with_ids = [path.replace("solo", "paper") for path in project_paths if re.search(r"\d", path)]
    replies = [call(path) for path in with_ids for call in (client.get, client.post)]
    assert {reply.status_code for reply in replies} == {404, 405}


def test_a_sign_in_link_works_once(solo):
    link = sign_in.make_link(projects.operator(), landing="/p/solo/")
    path = "/" + link.split("/", 3)[3]
    assert Client().get(path, follow=True).redirect_chain == [("/p/solo/", 302)]
    assert Client().get(path).status_code == 403


def test_a_sign_in_link_expires(db):
    secret = sign_in.make_link(projects.operator()).rpartition("/")[2]
    SignInLink.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert sign_in.redeem_link(secret) is None


def test_a_post_from_another_site_is_refused(solo):
    client = Client(enforce_csrf_checks=True)
    client.force_login(projects.operator())
    assert client.post("/p/solo/workers/invite", {"names": "A"}).status_code == 403
    assert client.post("/api/projects/solo/exports", {}, "application/json").status_code == 403
