import numpy as np
import PIL.Image
import pytest
from django.core.files.storage import default_storage

from common.errors import Refusal
from datasets import changes
from datasets.images import embeddings
from datasets.images.files import derivative_name, original_name
from datasets.models import Image, Project
from jobs.models import Job
from jobs.running import run_job
from ml import tasks
from ml.background import index_jobs
from ml.inference import indexing
from ml.vision.embedders import siglip
from ml.vision.nets import timm_weights
from tests.support.commands import impasto
from tests.support.ellipses import BOXES, SIZE, make_ellipses
from tests.support.pictures import ellipse_picture
from tests.support.study import change_study, model_region

LEARNED = {"rule": "learned"}


@pytest.fixture
def project(transactional_db, tmp_path):
    return make_ellipses(tmp_path)


def take_turn():
    tasks.sweep()
    job = Job.objects.filter(kind="index", state="queued").first()
    if job:
        run_job(job.pk)
        job.refresh_from_db()
    return job


def likeness(a, b):
    return a.astype(float) @ b.astype(float).T


@pytest.mark.weights
def test_the_command_embeds_what_is_owed_once_and_passes_over_a_lost_picture(project, tmp_path):
    first, lost = project.images.order_by("source_name")
    model_region(first, (0, 0, 20, 20), review="rejected")
    default_storage.delete(derivative_name(lost.sha256, "full.jpg"))
    default_storage.delete(original_name(lost.sha256))
    assert indexing.index_project(project) == indexing.IndexCounts(1, 1, 2)
    assert indexing.index_project(project) == indexing.IndexCounts(0, 0, 0)

    default_storage.save(original_name(lost.sha256), (tmp_path / "1.png").open("rb"))
    assert impasto("index", project.slug, "--no-search") == {"images": 1, "regions": 1, "failed": 0}
    ellipse_picture(SIZE, BOXES[0]).crop(BOXES[0]).save(tmp_path / "box.png")
    files = indexing.embed_files([tmp_path / "0.png", tmp_path / "box.png"])
    _, [image] = embeddings.image_vectors([first.pk])
    _, [region] = embeddings.region_vectors(first.regions.values_list("id", flat=True))
    same = likeness(np.array([image, region]), files)
    assert same.diagonal() == pytest.approx(1, abs=0.02)
    assert same[0, 1] < 0.95


@pytest.mark.weights
def test_the_site_embeds_what_its_learned_rules_read_in_turns(project, monkeypatch):
    monkeypatch.setattr(index_jobs, "TURN_SECONDS", 0)
    model_region(project.images.first(), (0, 0, 20, 20))
    assert take_turn() is None
    change_study(project, presence=LEARNED, fine=LEARNED)
    assert take_turn().result == {"images": 2, "regions": 0, "failed": 0}
    assert take_turn().result == {"images": 0, "regions": 2, "failed": 0}
    assert take_turn() is None


def test_what_changes_while_it_is_being_embedded_gets_no_stale_vector(project, monkeypatch):
    moved, still = project.regions.order_by("id")

    class Meddler:
        calls = 0

        def read(self, crop):
            return crop

        def embed(self, batch):
            self.calls += 1
            if self.calls == 1:
                Project.objects.update(pictures_remade=1)
                changes.pixels_changed.send(Image, image=still.image)
            project.regions.filter(pk=moved.pk).update(x0=self.calls)
            return np.full((len(batch), 384), self.calls)

    monkeypatch.setattr(indexing, "_load_embedder", lambda model: Meddler())
    assert indexing.index_project(project) == indexing.IndexCounts(2, 1, 0)
    assert embeddings.image_vectors([still.image_id])[1][0, 0] == 2
    assert indexing.regions_owed(project).get() == moved


def test_without_weights_the_job_fails_once_and_says_why(project, monkeypatch, tmp_path):
    monkeypatch.setattr(timm_weights, "_fetch", lambda name: str(tmp_path / "none.safetensors"))
    change_study(project, presence=LEARNED)
    assert take_turn() == index_jobs.index_failure(project)
    assert take_turn() is None
    error = index_jobs.index_failure(project).error
    assert "huggingface.co" in error
    assert impasto("index", project.slug) == {"error": error}


@pytest.mark.weights
def test_files_are_read_as_the_importer_reads_them(tmp_path):
    picture, exif = ellipse_picture(SIZE, BOXES[0]), PIL.Image.Exif()
    exif[0x0112] = 6
    picture.save(tmp_path / "0.png")
    picture.rotate(90, expand=True).save(tmp_path / "1.png", exif=exif)
    picture.convert("RGBA").save(tmp_path / "2.png")
    picture.convert("CMYK").save(tmp_path / "3.jpg")
    picture.convert("L").resize((32, 32)).save(tmp_path / "4.png")
    vectors = indexing.embed_files(sorted(tmp_path.iterdir()))
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float16)
    assert likeness(vectors, vectors).diagonal() == pytest.approx(1, abs=0.002)
    assert likeness(vectors[:3], vectors[0]) == pytest.approx(1, abs=0.002)

    (tmp_path / "notes.jpg").write_text("No picture")
    with pytest.raises(Refusal, match=r"notes\.jpg could not be read\. It is not a readable"):
        indexing.embed_files([tmp_path / "notes.jpg"])


def test_without_searchs_weights_priors_go_on_and_the_page_says_why(
    project, monkeypatch, settings, tmp_path
):
    settings.IMPASTO_SEARCH_INDEX = True
    monkeypatch.setattr(siglip, "HUB_NAME", str(tmp_path))
    for _ in range(2):
        tasks.sweep()
        for job in Job.objects.filter(kind="search-index", state="queued"):
            run_job(job.pk)
    assert Job.objects.get(kind="search-index").state == "failed"
    assert "Could not load the pretrained weights" in index_jobs.why_search_waits(project)
    assert index_jobs.index_failure(project) is None
    Image.objects.update(vector_owed=False)
    project.regions.update(vector_owed=False)
    monkeypatch.setattr(embeddings, "forgive_failures", lambda project: None)
    assert "Could not load" in impasto("index", project.slug)["search"]["error"]
