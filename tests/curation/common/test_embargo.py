"""What strangers can learn of gold while a crowd works."""

import io
import re
import zipfile

import pytest
from django.core.cache import caches
from django.db import transaction
from django.test import Client
from django.utils import timezone
from PIL import Image

from annotation.pipeline import catch_up
from annotation.quality import gold
from curation.common import embargo
from curation.common.embargo import embargo_for
from curation.exports import orders
from curation.releases import making
from datasets.exporters import FORMATS
from datasets.images.files import store_file, store_image
from datasets.models import Project
from ml.models import MaterialMap
from tests.support.api import Script, add_member
from tests.support.gold import presence_gold, region_gold
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.pictures import save_picture
from tests.support.study import add_region, answer, make_project, model_region
from tests.support.whole_site import run_here

PAGE, API = "/p/solo/", "/api/projects/solo/"
FILTERS = ["", "unreviewed=true", "material=wood", "fine_label=natural+wood"]
FILTERS += ["material=wood&covering=1"]
# What differs between two requests, or two exports, of the same thing.
NOISE = re.compile(rb'csrfmiddlewaretoken" value="\w+|"(exported_at|date_created)": ?"[^"]+')


@pytest.fixture
def project(db):
    """Three images. Sky is present in all; wood is settled only in the first, as absent."""
    project = make_project("solo", images=3, materials=("wood", "sky"))
    Project.objects.update(is_published=True)
    for image in project.images.all():
        know(image, "sky", "present")
        add_region(image, material="sky")
    know(images_of(project)[0], "wood", "absent")
    catch_up(project)
    return project


def images_of(project):
    return list(project.images.order_by("id"))


def know(image, name, state):
    material = image.project.materials.get(name=name)
    image.project.images.update(questions_owed=True)
    return image.presences.create(material=material, state=state, origin="import").material


def make_gold(image, stage, *, state="present"):
    wood = know(image, "wood", state)
    natural = wood.fine_labels.get(name="natural wood")
    labelled = {"fine_label": natural, "fine_state": "labelled", "fine_origin": "import"}
    region = add_region(image, (7, 7, 300, 300), **labelled) if state == "present" else None
    made = {
        "presence": lambda: presence_gold(image, wood),
        "clicks": lambda: region_gold("clicks", region),
        "fine": lambda: region_gold("fine", region),
    }[stage]()
    catch_up(image.project)
    return made


def export(project, name="csv"):
    job_id = Script(project, None).post("exports", 202, format=name, images=False)["id"]
    job = orders.export_job.jobs(project.pk).filter(pk=job_id)
    run_here(orders.export_job, job.get())
    job.update(finished_at=timezone.now())
    return f"{API}exports/{job_id}/download"


def all_a_stranger_reads(project):
    paths = [f"{PAGE}{view}" for view in ("images", "regions", "statistics", "heatmaps", "exports")]
    paths += [f"{PAGE}statistics/{name}.csv" for name in ("presence-shares", "counts", "heatmaps")]
    paths += [f"{API}{name}" for name in ("images", "regions", "statistics")]
    paths = [f"{path}?{query}" for path in paths for query in FILTERS]
    for image in images_of(project)[1:]:
        its = f"images/{image.pk}"
        paths += [f"{PAGE}{its}/?unreviewed=true", f"{PAGE}{its}/map.png", f"{API}{its}"]
    stranger, read = Client(), {}
    for path in paths:
        caches["rates"].clear()
        reply = stranger.get(path)
        read[path] = reply.status_code, NOISE.sub(b"", reply.content)
    for name in FORMATS:
        with zipfile.ZipFile(io.BytesIO(stranger.get(export(project, name)).getvalue())) as archive:
            read |= {
                (name, file): NOISE.sub(b"", archive.read(file)) for file in archive.namelist()
            }
    return read


@pytest.mark.parametrize("stage", ["presence", "clicks", "fine"])
@pytest.mark.slow
def test_gold_looks_just_like_a_real_question(project, stage, tmp_path):
    """Two images swap their parts, and not a byte that a stranger can read changes."""
    version, readings = ready_version(project), []
    Image.new("L", (8, 6), 1).save(tmp_path / "map.png")
    for image in images_of(project):
        store_image(save_picture(tmp_path / "a.png", (800, 600)), image.sha256)
    for golden, asked in (images_of(project)[1:], images_of(project)[:0:-1]):
        with transaction.atomic():
            if stage != "presence":
                know(asked, "wood", "present")
            if stage == "fine":
                add_region(asked, (50, 50, 500, 500), origin="curator")
            wood = make_gold(golden, stage).question.material
            assert project.questions.filter(stage=stage, image=asked, material=wood, state="open")
            model_region(golden)
            mapped = MaterialMap.objects.create(image=golden, version=version)
            mapped.shares.create(material=wood, share=0.5)
            store_file(tmp_path / "map.png", mapped.file_name)

            readings.append(all_a_stranger_reads(project))
            for region in project.regions.filter(material=wood):
                assert Client().get(f"{API}regions/{region.pk}").status_code == 404
            transaction.set_rollback(True)
    first, second = readings
    assert [name for name in first | second if first.get(name) != second.get(name)] == []


def presence_seen(project, user=None):
    return [row["presence"] for row in Script(project, user).get("images")["results"]]


def test_other_labels_stay_public_and_members_see_all(project):
    make_gold(images_of(project)[1], "presence", state="absent")
    both, sky = {"wood": "absent", "sky": "present"}, {"sky": "present"}
    assert presence_seen(project) == [both, sky, sky]
    assert presence_seen(project, add_member(project, "reader", "viewer")) == [both, both, sky]
    assert len(Script(project, None).ids("regions")) == 3


def test_the_public_and_the_owner_are_told_until_the_stage_ends(project, owner):
    make_gold(images_of(project)[1], "presence", state="absent")

    def told():
        pages = [Client().get(f"{PAGE}{view}") for view in ("images", "exports", "releases")]
        pages += [owner.get(f"{PAGE}publishing"), Client().get(API.rstrip("/"))]
        return {"until workers have finished with presence" in page.text for page in pages}

    assert told() == {True}
    answer(project, "presence", {"present": False})
    assert told() == {False}
    assert [seen["wood"] for seen in presence_seen(project)] == ["absent"] * 3


def test_gold_is_guarded_while_an_earlier_stage_may_yet_give_its_stage_work(project):
    make_gold(images_of(project)[1], "clicks")
    assert not project.questions.filter(stage="clicks", state="open")
    assert "wood" not in presence_seen(project)[1]
    answer(project, "presence", {"present": False})
    assert presence_seen(project)[1]["wood"] == "present"


def test_unfinished_work_keeps_its_gold_for_the_next_crowd_until_that_is_retired(project):
    make_gold(images_of(project)[1], "presence")
    project.images.create(sha256="4", source_name="4.jpg", width=800, height=600)
    catch_up(project)
    campaign = start_campaign(project, "invitations")
    answer(project, "presence", {"present": False})
    project.workers.update(revoked_at=timezone.now())
    project.campaigns.filter(pk=campaign.pk).update(state="closed")
    assert embargo_for(project).stages == ("Presence",)
    gold.retire(project.golds.get())
    assert embargo_for(project).stages == ()


@pytest.mark.parametrize("page", ["images", "exports", "releases"])
def test_a_page_works_the_embargo_out_once(project, page, monkeypatch):
    make_gold(images_of(project)[1], "presence")
    asked = []
    monkeypatch.setattr(embargo, "live_gold", lambda it: asked.append(it) or gold.live_gold(it))
    assert "Some labels are withheld" in Client().get(PAGE + page).text
    assert asked == [project]


def test_nothing_kept_from_before_a_label_became_gold_gives_it_away(project, owner, monkeypatch):
    monkeypatch.setattr(Project, "LARGE_FROM_IMAGES", 1)
    first, second, _ = images_of(project)
    make_gold(second, "presence")
    sky = project.materials.get(name="sky")

    def figures(client):
        context = client.get(f"{PAGE}statistics?material=sky").context
        return context["image_count"], context["statistics"].regions

    download = export(project)
    assert (figures(Client()), Client().get(download).status_code) == ((3, 3), 200)
    presence_gold(first, sky)
    assert (figures(owner), owner.get(download).status_code) == ((3, 3), 200)
    assert (figures(Client()), Client().get(download).status_code) == ((2, 2), 404)
    assert Client().get(download.removesuffix("/download")).status_code == 404


def test_a_release_is_withheld_only_if_it_could_hold_gold(project):
    def release(name):
        choices = making.Choices(name, with_images=False)
        run_here(making.release_job, making.start_release(project, choices).job)
        project.releases.update(is_published=True)

    release("old")
    image = project.images.create(sha256="4", source_name="4.jpg", width=800, height=600)
    made = make_gold(image, "presence")
    release("new")
    stranger = Client()
    assert [r["name"] for r in Script(project, None).get("releases")["results"]] == ["old"]
    assert stranger.get(f"{API}releases/old/dataset.zip").status_code == 200
    refused = stranger.get(f"{API}releases/new/dataset.zip")
    assert (refused.status_code, "withheld" in refused.json()["detail"]) == (404, True)
    assert "withheld" in stranger.get(f"{PAGE}releases/new", follow=True).text

    gold.retire(made)
    assert stranger.get(f"{API}releases/new/dataset.zip").status_code == 200
