"""The synthetic study, with a row of nearly every kind. Import it after `homes.start_django`."""

from pathlib import Path
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.test import Client
from django.utils import timezone

from annotation.models import Answer, Payment, Standing, Task
from annotation.pipeline import catch_up
from annotation.workers import invitations, tokens
from benchmarks import synthetic
from benchmarks.clients import submission
from benchmarks.pictures import lend_pictures
from benchmarks.projects import new_tokens
from curation.common import sign_in
from curation.models import ApiToken
from datasets.models import Maker, Project
from datasets.projects import lifecycle
from jobs.models import Job
from jobs.running import run_job

SLUG = "study"


def curators_token() -> str:
    return sign_in.issue(ApiToken, user=lifecycle.operator())


def curators_client() -> Client:
    """For pages and for the API."""
    client = Client(
        headers={"Host": "localhost", "Authorization": f"Bearer {curators_token()}"},
        raise_request_exception=False,
    )
    client.force_login(lifecycle.operator())
    return client


def workers_client(token: str) -> Client:
    return Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})


def curators_token_as_worker() -> str:
    """Their own pages need none of the campaign's small budget."""
    project = Project.objects.get(slug=SLUG)
    return tokens.worker_token(invitations.curator_as_worker(project, lifecycle.operator()))


def do_a_page(worker: Client) -> None:
    page = worker.post("/api/work/pages", {"stage": "presence"}, "application/json").json()
    votes = submission([{"present": True}] * len(page["items"]))
    saved = worker.post(f"/api/work/pages/{page['id']}/submit", votes, "application/json")
    assert saved.status_code == 200, saved.content


def make(scale: float, materials: int, pictures: Path) -> None:
    # A journal slows the largest many times over. The next connection has one again.
    with connection.cursor() as cursor:
        for pragma in "journal_mode=OFF", "synchronous=OFF", "cache_size=-4000000":
            cursor.execute(f"PRAGMA {pragma}")
    project = synthetic.make_study(SLUG, scale, materials=materials).project
    lend_pictures(project, pictures)
    synthetic.add_search_vectors(project)
    connection.close()
    _furnish(project)
    catch_up(project)
    # A running site would have fitted the crowd by now. `benchmarks.fits` times that.
    Standing.objects.update(weighing_owed=False)
    project.learnings.update(is_owed=False)


def placeholders() -> dict[str, object]:
    project = Project.objects.get(slug=SLUG)
    region = project.regions.order_by("id")[50]

    def first(rows: QuerySet[Any]) -> object:
        return rows.order_by("pk").values_list("pk", flat=True).first()

    firsts: dict[str, Any] = {
        "subset": project.saved_subsets,
        "worker": project.workers,
        "job": Job.objects.filter(kind="export"),
        "answer": Answer.objects,
        "question": project.questions,
        "gold": project.golds,
        "report": project.workers.earliest("id").reports,
        "version": project.model_versions,
        "campaign": project.campaigns,
        "task": Task.objects,
        "payment": Payment.objects,
        "decision": project.decisions,
        "member": project.members,
        "invitation": project.invitations,
        "imported": project.imports,
        "experiment": project.experiments,
    }
    return {f"{name}_id": first(rows.all()) for name, rows in firsts.items()} | {
        "slug": SLUG,
        "key": project.examples.earliest("id").key,
        "image_id": region.image_id,
        "image_ids": f"{region.image_id}-{region.image_id}",
        "material_id": region.material_id,
        "material": region.material.name,
        "region_id": region.pk,
        "stage": "presence",
        "model": "detector",
        "position": 0,
    }


def _furnish(project: Project) -> None:
    client, region = curators_client(), project.regions.earliest("id")

    def send(path: str, body: object) -> Any:
        reply = client.post(f"/api/projects/{SLUG}/{path}", body, "application/json")
        assert reply.status_code < 300, (path, reply.content)
        return reply.json()

    other = project.regions.latest("id")
    send("stages/presence/gold", {"material": other.material.name, "image": other.image_id})
    send("examples", {"material": region.material.name, "why": "Grain.", "region": region.pk})
    send("subsets", {"name": "Early", "filters": {"year_to": 1450}})
    send("experiments", {"stage": "brush", "title": "Gloss", "most": 20})
    send("invitations", {"role": "viewer"})
    send("workers/invite", {"names": ["First"]})
    run_job(send("exports", {"format": "csv", "filters": {"year_to": 1400}})["id"])
    terms = {"stage": "presence", "marketplace": "invitations", "budget": 50}
    send("campaigns/launch", {"seen": send("campaigns/quote", terms)["seen"]})

    do_a_page(workers_client(*new_tokens(project, 1)))

    project.workers.earliest("id").reports.create(image=region.image, text="Dark")
    project.images.update(imported_in=project.imports.create())
    project.model_versions.create(
        kind="detector",
        number=1,
        maker=Maker.named("detector v1"),
        method="dinov2",
        last_region_id=0,
        class_ids=list(project.materials.values_list("id", flat=True)),
        ready_at=timezone.now(),
    )
