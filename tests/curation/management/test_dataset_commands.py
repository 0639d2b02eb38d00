import hashlib
import json
import subprocess
import sys

import pytest
from pycocotools.coco import COCO

from tests.support.exports import read_csv
from tests.support.gallery import save_gallery
from tests.support.pictures import ellipse_picture, extreme_points, save_pictures
from tests.support.site import Installation


@pytest.fixture(scope="module")
def impasto(tmp_path_factory):
    return Installation.migrated(tmp_path_factory.mktemp("home"))


def test_from_clicks_in_a_coco_file_to_outlines_in_another(impasto, tmp_path):
    box = (20, 30, 120, 90)
    ellipse_picture((160, 120), box).save(tmp_path / "a.png")
    (tmp_path / "bad.jpg").touch()
    annotation = {"id": 1, "image_id": 1, "category_id": 4, "extreme_points": extreme_points(box)}
    document = {
        "categories": [{"id": 4, "name": "wax"}],
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [annotation],
    }
    (tmp_path / "in.json").write_text(json.dumps(document))

    result = impasto.run("ingest", "wax", tmp_path, "--annotations", tmp_path / "in.json", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["added"], report["unchanged"]) == (1, 1, 0)
    assert report["refused"] == [{"name": "bad.jpg", "reason": "The file is empty."}]

    assert impasto.json("outline", "wax", "--method", "grabcut")["outlined"] == 1
    counts = impasto.json("export", "wax", "--format", "coco", "--out", tmp_path / "out")
    [exported] = COCO(tmp_path / "out/annotations.json").anns.values()
    assert (counts["annotations"], exported["outline_method"]) == (1, "grabcut")
    assert exported["area"] == pytest.approx(3.1416 * 50 * 30, rel=0.05)


def test_statistics_a_filtered_export_and_a_release(impasto, tmp_path):
    impasto.json("ingest", "shown", tmp_path / "in", "--annotations", save_gallery(tmp_path / "in"))

    found = impasto.json("stats", "shown", "--out", tmp_path / "stats")
    assert found["presence"] == {"fabric": 2 / 3, "gem": 1 / 3}
    assert (found["cooccurrence"]["gem"]["fabric"], found["likelihood"]["gem"]["fabric"]) == (
        0.5,
        1,
    )
    assert read_csv(tmp_path / "stats/likelihood.csv")[0] == {
        "given": "fabric",
        "fabric": "1.0",
        "gem": "0.5",
    }
    impasto.json("ingest", "unseen", tmp_path / "in")
    assert (
        "Choose another folder"
        in impasto.run("stats", "unseen", "--out", tmp_path / "stats").stderr
    )
    assert "100.0%" in impasto.run("stats", "shown", "--year-to", "1700").stdout

    said = impasto.run(
        "export", "shown", "--format", "yolo", "--material", "gem", "--out", tmp_path / "y"
    )
    assert "Exported 1 image with 1 region to" in said.stdout
    assert "Left out 1 region made by a model and not reviewed." in said.stdout
    assert "--unreviewed adds" in said.stdout

    made = impasto.json("release", "shown", "v1", "--out", tmp_path / "v1.zip")
    assert made["sha256"] == hashlib.sha256((tmp_path / "v1.zip").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ingest a {tmp}/nowhere", "does not exist"),
        ("ingest a {tmp}/empty", "holds no images"),
        ("ingest a {tmp} --metadata {tmp}/no.csv", "no file at"),
        ("ingest a {tmp} --study team", "Give solo, crowd, paper"),
        ("ingest ... {tmp}", "needs a letter or digit"),
        ("export nothing --out {tmp}/out", "no project “nothing”"),
        ("export a --format xml --out {tmp}/out", "invalid choice"),
        ("link stranger", "no member"),
        ("up --host 0.0.0.0", "IMPASTO_URL"),
    ],
)
def test_a_mistake_gets_one_line(impasto, tmp_path, arguments, cause):
    (save_pictures(tmp_path, 1) / "empty").mkdir()
    result = impasto.run(*(part.format(tmp=tmp_path) for part in arguments.split()))
    [line] = result.stderr.splitlines()
    assert result.returncode != 0
    assert cause in line


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "IMPASTO_URL"])
def test_a_malformed_setting_gets_one_line(tmp_path, name):
    [line] = Installation(tmp_path, **{name: "nonsense"}).run("link").stderr.splitlines()
    assert line.startswith(f"{name} must")


def test_ingest_never_changes_an_existing_study(impasto, tmp_path):
    save_pictures(tmp_path, 1)
    impasto.json("ingest", "strict", tmp_path, "--study", "paper")
    assert impasto.json("ingest", "strict", tmp_path, "--study", "paper")["unchanged"] == 1
    assert "different study" in impasto.run("ingest", "strict", tmp_path, "--study", "solo").stderr


HEAVY = {"torch", "timm", "transformers", "scipy", "skimage", "boto3", "openpyxl", "imagecodecs"}
FOR_PAGES = {"numpy", "cv2", "pyvips", "httpx2", "rest_framework.views"}


def imported_by(impasto, script, libraries):
    script += f"; import sys; print(*sorted({libraries} & sys.modules.keys()), file=sys.stderr)"
    environment = impasto.environment | {"DJANGO_SETTINGS_MODULE": "impasto.settings"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    return done.stderr.split()


def test_a_command_imports_no_heavy_library_that_it_does_not_use(impasto):
    script = "import sys, impasto.cli; sys.argv[1:] = ['token']; impasto.cli.main()"
    assert imported_by(impasto, script, HEAVY | FOR_PAGES | {"django"}) == ["django"]


def test_the_web_process_never_imports_torch_or_another_heavy_library(impasto):
    script = (
        "import impasto.wsgi, django.test; "
        "assert django.test.Client().get('/sign-in', HTTP_HOST='localhost').status_code == 200"
    )
    assert imported_by(impasto, script, HEAVY | {"django"}) == ["django"]


def test_the_real_paintings_import_with_their_table(impasto, real_data):
    report = impasto.json("ingest", "paintings", real_data / "paintings")
    rows = {row["source_name"]: row for row in impasto.table("paintings", "images")}

    assert (report["added"], report["described"], len(rows)) == (122, 122, 122)
    assert rows["p001.jpg"]["artist"] == "Павел Федотов"
    assert (rows["p089.jpg"]["year_from"], rows["p089.jpg"]["year_to"]) == ("1660", "1665")


def test_real_coco_masks_come_out_as_they_went_in(impasto, real_data, tmp_path):
    source = real_data / "segments/annotations.json"
    impasto.json("ingest", "segments", real_data / "segments/images", "--annotations", source)
    impasto.json("export", "segments", "--out", tmp_path, "--no-images")

    def masks(coco, name_key):
        return sorted(
            (coco.imgs[a["image_id"]][name_key], a["category_id"], str(coco.annToRLE(a)["counts"]))
            for a in coco.anns.values()
        )

    assert masks(COCO(tmp_path / "annotations.json"), "source_name") == masks(
        COCO(source), "file_name"
    )
