import pytest
from django.core.files.storage import default_storage
from pycocotools import mask as coco_mask

from datasets.images.files import derivative_name, original_name
from datasets.models import Outline
from jobs.models import Job
from jobs.running import run_job
from ml import tasks
from ml.inference import outlines
from tests.support.ellipses import BOXES, SIZE, make_ellipses
from tests.support.pictures import ellipse_picture, iou, red_mask
from tests.support.study import change_study


@pytest.fixture
def project(transactional_db, tmp_path):
    return make_ellipses(tmp_path)


def sweep_and_run():
    tasks.sweep()
    for job in Job.objects.filter(state="queued"):
        run_job(job.pk)


@pytest.mark.parametrize("method", [pytest.param("sam", marks=pytest.mark.weights), "grabcut"])
def test_owed_outlines_are_found_made_once_and_named_for_their_method(project, method):
    change_study(project, outlines={"method": method})
    sweep_and_run()

    for outline, box in zip(Outline.objects.order_by("region"), BOXES, strict=True):
        mask = coco_mask.decode(coco_mask.frPyObjects(outline.segmentation, *SIZE[::-1])).any(2)
        assert iou(mask, red_mask(ellipse_picture(SIZE, box))) > 0.93
        assert (outline.maker_id, outline.origin, outline.area) == (method, "model", mask.sum())
    assert outlines.outline_regions(project).outlined == 0


def test_missing_weights_are_shown_with_an_offer_of_grabcut(project, settings, client, tmp_path):
    settings.IMPASTO_SAM_MODEL = str(tmp_path)
    client.force_login(project.members.get().user)
    sweep_and_run()
    sweep_and_run()
    assert Job.objects.get().state == "failed"
    assert "Use GrabCut instead" in client.get("/p/ellipses/").text
    assert project.questions.filter(stage="fine", state="open").count() == 2

    client.post("/p/ellipses/outlines/retry", {"grabcut": ""})
    sweep_and_run()
    assert [outline.maker_id for outline in Outline.objects.all()] == ["grabcut"] * 2
    assert "on hold" not in client.get("/p/ellipses/").text


def test_one_unreadable_image_holds_up_no_other(project):
    broken = project.images.latest("id")
    default_storage.delete(derivative_name(broken.sha256, "full.jpg"))
    default_storage.delete(original_name(broken.sha256))
    counts = outlines.outline_regions(project, method="grabcut-box")

    assert (counts.outlined, counts.failed) == (1, 1)
    assert outlines.regions_failed(project).get().image == broken
