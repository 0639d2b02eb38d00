import csv
import io
import zipfile

import pytest
from django.core.files.storage import default_storage

from datasets.images.files import stimulus_name, store_image
from datasets.models import Outline
from tests.support.commands import impasto
from tests.support.experiments import stroke
from tests.support.pictures import save_picture
from tests.support.study import LARGE_BOX, add_region, answer, lease, make_project, new_worker

MARK = {"marks": [[stroke((150, 150))]]}


@pytest.fixture
def project(db):
    project = make_project("solo", images=3, materials=("wood", "glass"))
    for image in project.images.all():
        add_region(image, material="wood")
        add_region(image, material="glass")
    return project


def test_a_script_starts_reads_stops_and_resumes_one(project, script_for):
    script = script_for(project)
    asked = {"stage": "brush", "title": "Gloss", "workers": 2, "filters": {"material": "glass"}}
    made = script.post("experiments", 201, **asked)
    assert (made["regions"], made["wanted"], made["selection"]) == (3, 6, "material=glass")
    for _ in range(2):
        page = answer(project, "brush", MARK)
    assert page.items[0]["prompt"] == "Paint every highlight on this glass"

    address = f"{script.root}/experiments/{made['id']}"
    assert script.client.get(address).json()["answered"] == 6
    table = script.client.get(f"{address}/{made['tables'][0]}.csv", {"by": "material"})
    [row] = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig")))
    assert (row["by.material"], row["mean_iou"]) == ("glass", "1.0")
    archive = zipfile.ZipFile(io.BytesIO(script.client.get(f"{address}/results.zip").getvalue()))
    assert {"experiment.json", "trials.csv", "marks.json"} <= set(archive.namelist())

    for is_on in (False, True):
        switched = script.client.patch(address, {"is_on": is_on}, "application/json")
        assert switched.json()["is_on"] is is_on


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"stage": "presence"}, "There are: brush, comparison"),
        ({"workers": 0}, "workers: Ensure"),
        ({"pictures": ["crop"]}, "takes 0 pictures"),
        ({"stage": "comparison", "pictures": ["crop", "crop"]}, "pictures that differ"),
        ({"stage": "comparison", "pictures": ["crop", "cues:9"]}, "no picture “cues:9”"),
        ({"filters": {"materal": "wood"}}, "no filter “materal”"),
        ({"material": "wood"}, "not “material”"),
        ({"filters": {"artist": "Nobody"}}, "holds no region"),
    ],
)
def test_a_mistake_is_named_and_starts_nothing(project, script_for, change, cause):
    asked = {"stage": "brush", "title": "Gloss"} | change
    assert cause in script_for(project).post("experiments", 400, **asked)["detail"]
    assert not project.experiments.exists()


def test_the_command_does_the_same(project, tmp_path):
    start = ("--start", "brush", "--workers", 1, "--most", 2, "--material", "wood")
    [made] = impasto("experiment", "solo", "Grain", *start)["experiments"]
    assert (made["regions"], made["wanted"]) == (2, 2)
    assert "already an experiment" in impasto("experiment", "solo", "Grain", *start)["error"]

    impasto("experiment", "solo", "Grain", "--stop")
    assert lease(new_worker(project), "brush") is None
    impasto("experiment", "solo", "Grain", "--resume")
    answer(project, "brush", MARK)
    assert impasto("experiment", "solo")["experiments"][0]["answered"] == 2

    impasto("experiment", "solo", "Grain", "--out", tmp_path)
    assert len(list(tmp_path.glob("masks/*.png"))) == 2
    assert "no experiment “Grian”" in impasto("experiment", "solo", "Grian")["error"]
    assert "title" in impasto("experiment", "solo", "--stop")["error"]


def test_the_command_makes_a_comparisons_pictures_with_no_site_running(transactional_db, tmp_path):
    project = make_project("solo")
    image, start = project.images.get(), ("--start", "comparison")
    store_image(save_picture(tmp_path / "a.png", (800, 600)), image.sha256)
    region = add_region(image)
    assert "No region has what" in impasto("experiment", "solo", "Which", *start)["error"]

    x0, y0, x1, y1 = LARGE_BOX
    Outline.objects.create(region=region, segmentation=[[x0, y0, x1, y0, x0, y1]], area=1)
    assert impasto("experiment", "solo", "Which", "--resume")["experiments"][0]["regions"] == 1
    [item] = lease(new_worker(project), "comparison").items
    assert default_storage.exists(stimulus_name(image.sha256, item["left"]))
