import hashlib
import io
import json
import threading
import zipfile

import mlcroissant
import pytest
from django.db import connection
from pycocotools.coco import COCO

from annotation.models import Payment
from annotation.questions import planning
from common.errors import Refusal
from common.progress import no_progress
from curation.releases import making
from datasets.images.files import store_file
from datasets.models import Outline, Project
from datasets.storage import store
from jobs.kinds import cancel_job
from jobs.models import Job
from jobs.running import run_job
from tests.support.api import Script, add_member
from tests.support.exports import read_csv
from tests.support.gallery import make_gallery
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.study import add_region, label, make_project, make_region, model_region


@pytest.fixture
def gallery(transactional_db, tmp_path):
    """Committed, since a job's heartbeat has a connection of its own."""
    project = make_gallery(tmp_path / "gallery")
    Project.objects.update(licence="CC-BY-4.0", creators="The lab", description="Four *pictures*.")
    return project


def release(project, name="v1", progress=no_progress, **choices):
    return making.release_now(project, making.Choices(name, **choices), progress)


def unpack(made, tmp_path):
    making.copy_archive(made, tmp_path / f"{made.name}.zip")
    zipfile.ZipFile(tmp_path / f"{made.name}.zip").extractall(tmp_path / made.name)
    return tmp_path / made.name


def test_every_file_has_its_checksum_and_mlcroissant_reads_them(gallery, tmp_path):
    folder = unpack(release(gallery), tmp_path)

    files = [file for file in folder.rglob("*") if file.is_file() and file.name != "SHA256SUMS"]
    sums = {f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.relative_to(folder)}" for f in files}
    assert set((folder / "SHA256SUMS").read_text().splitlines()) == sums
    assert len(COCO(folder / "annotations.json").anns) == 3

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.ctx.issues.warnings
    records = {name: list(dataset.records(name)) for name in ("images", "presence", "regions")}
    assert [len(rows) for rows in records.values()] == [4, 6, 3]
    assert (records["regions"][0]["regions/x1"], records["regions"][0]["regions/material"]) == (
        140,
        b"fabric",
    )
    assert all((folder / row["images/file_name"].decode()).exists() for row in records["images"])


def test_a_release_never_changes_and_the_next_says_what_did(gallery, tmp_path, script_for):
    script = script_for(gallery)
    run_job(making.start_release(gallery, making.Choices("v1")).job_id)
    first = script.get("releases/v1")
    cloak, ruby, collar, guess = gallery.regions.order_by("id")
    script.post("review/verdict", regions=[ruby.pk], verdict="reject")
    script.post("review/verdict", regions=[guess.pk], verdict="accept")
    script.post("review/relabel", regions=[collar.pk], material="fabric", fine_label="velvety")
    Outline.objects.filter(region=cloak).update(segmentation=[[20, 10, 140, 10, 140, 90]])
    gallery.images.filter(pk=cloak.image_id).update(title="The King")

    folder = unpack(release(gallery, "v2"), tmp_path)
    assert [tuple(row.values()) for row in read_csv(folder / "changes.csv")] == [
        ("images", str(cloak.image_id), "changed", "metadata"),
        ("presence", f"{ruby.image_id}:7", "removed", ""),
        ("presence", f"{guess.image_id}:7", "added", ""),
        ("regions", str(cloak.pk), "changed", "outline"),
        ("regions", str(ruby.pk), "removed", ""),
        ("regions", str(collar.pk), "changed", "fine label, review"),
        ("regions", str(guess.pk), "added", ""),
    ]
    assert "| Regions | 1 | 2 | 1 |" in (folder / "DATASHEET.md").read_text()
    assert release(gallery, "v3").changes == {}

    assert "cannot change" in script.post("releases", 400, name="V1")["detail"]
    assert script.get("releases/v1") == first
    for file in first["files"].values():
        assert (
            hashlib.sha256(script.client.get(file["url"]).getvalue()).hexdigest() == file["sha256"]
        )


def test_a_release_is_one_moment_while_people_annotate(transactional_db, tmp_path):
    project, started = make_project("solo", images=2, presence={"page_size": 1}), []

    def annotate():
        make_region(project)
        connection.close()

    def meanwhile(done, total):
        if not started:
            started.append(threading.Thread(target=annotate))
            started[0].start()
            started[0].join()

    folder = unpack(release(project, progress=meanwhile, with_images=False), tmp_path)
    assert project.regions.count() == 1
    assert json.loads((folder / "annotations.json").read_text())["annotations"] == []
    assert read_csv(folder / "regions.csv") == read_csv(folder / "presence.csv") == []
    assert "No label comes from votes" in (folder / "DATASHEET.md").read_text()
    assert release(project, "v2", with_images=False).changes["regions"] == {"added": 1}


def test_the_datasheet_is_written_from_the_data_and_names_no_worker(
    transactional_db, tmp_path, script_for
):
    project = make_project("solo", images=3, presence={"page_size": 1}, fine={"page_size": 1})
    project.images.update(gallery="A | <b>hall</b>", licence="CC0")
    for _ in range(3):
        make_region(project)
    campaign = start_campaign(project, "invitations", stage="fine")
    label(project, *["natural wood"] * 3)
    campaign.tasks.update(seconds=60)
    campaign.payments.update(state=Payment.State.PAID, amount="0.25")
    project.workers.update(external_id="5f00MARKET")
    version = ready_version(project)
    version.scores = {"test": {"figures": {"ap50": {"value": 0.3, "low": 0.25, "high": 0.4}}}}
    version.save()
    model_region(project.images.first(), review="accepted")

    made = release(project, with_images=False)
    sheet = (unpack(made, tmp_path) / "DATASHEET.md").read_text()
    for expected in [
        r"| A \| \<b\>hall\</b\> | 3 |",
        "| CC0 | 3 |",
        "| Boxes | 3 | 0 | 0 | 1 |",
        "| Presence | One vote settles it. |",
        "| Fine labels | 3 | 3 | 3 | Not measured |",
        "| Fine labels | Invitation links | 3 | €15.00 an hour |",
        "| detector v1 (dinov2) | Boxes | 1 | AP50 0.30 (0.25 to 0.40) |",
        "No licence is stated",
    ]:
        assert expected in sheet

    script = script_for(project)
    files = {
        n: script.client.get(f["url"]).getvalue()
        for n, f in script.get("releases/v1")["files"].items()
    }
    archive = zipfile.ZipFile(io.BytesIO(files.pop("dataset.zip")))
    inside = b"".join(map(archive.read, archive.namelist()))
    pseudonym = project.workers.first().pseudonym.encode()
    assert (pseudonym in files["answers.csv"], pseudonym in inside) == (True, False)
    for private in (b"5f00MARKET", b"A worker"):
        assert private not in inside + b"".join(files.values())


def test_the_public_sees_a_release_only_once_an_owner_publishes_it(gallery, script_for):
    release(gallery)
    Project.objects.update(is_published=True)
    stranger, viewer = Script(gallery, None), Script(gallery, add_member(gallery, "v", "viewer"))
    assert (stranger.get("releases")["count"], viewer.get("releases")["count"]) == (0, 1)
    assert stranger.client.get(f"{stranger.root}/releases/v1/dataset.zip").status_code == 404

    script_for(gallery).client.patch(
        f"{stranger.root}/releases/v1", {"is_published": True}, "application/json"
    )
    for reader in (stranger, viewer):
        assert "dataset.zip" in reader.get("releases/v1")["files"]
        for name in ("answers.csv", "fingerprints.jsonl.gz"):
            assert reader.client.get(f"{reader.root}/releases/v1/{name}").status_code == 404


def test_one_is_made_at_a_time_and_a_cancelled_one_frees_its_name(gallery):
    first = making.start_release(gallery, making.Choices("v1"))
    with pytest.raises(Refusal, match="still being made"):
        making.start_release(gallery, making.Choices("v2"))
    cancel_job(first.job)
    add_region(gallery.images.first(), (0, 0, 9, 9))
    assert release(gallery).counts["regions"] == 4


def test_one_can_be_stopped_while_it_waits_for_the_study_to_catch_up(gallery, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(planning, "images_per_batch", lambda study: 1)
    gallery.images.update(questions_owed=True)
    with pytest.raises(KeyboardInterrupt):
        release(gallery, progress=interrupt)
    assert gallery.images.filter(questions_owed=True).count() == 3
    assert Job.objects.get(kind="release").state == "cancelled"


def test_what_a_killed_release_had_stored_is_cleared_by_the_next(gallery, monkeypatch):
    def store_and_die(path, name):
        store_file(path, name)
        raise SystemExit

    killed = making.start_release(gallery, making.Choices("v1"), is_queued=False)
    with monkeypatch.context() as patch:
        patch.setattr(making, "store_file", store_and_die)
        with pytest.raises(SystemExit):
            making.release_job.work(killed.job, no_progress)
    [left] = [name for name in store.names() if str(killed.job.attempt_token) in name]
    Job.objects.update(state=Job.State.FAILED)

    made = release(gallery)
    assert left not in store.names()
    assert f"{made.folder}/dataset.zip" in store.names()


@pytest.mark.parametrize("name", ["", "..", "a/b", "v 1", "x" * 51])
def test_a_name_must_suit_an_address_and_a_file(solo, name):
    with pytest.raises(Refusal, match="such as v1"):
        making.start_release(solo, making.Choices(name))
