"""Every format is read back by a reader that is not ours: supervision, torchvision or Pillow."""

import json
import re
import tracemalloc
from unittest import mock

import numpy as np
import pytest
import supervision as sv
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision.datasets import ImageFolder

from common.errors import Refusal
from datasets.exporters import FORMATS, base, label_masks
from datasets.exporters.writing import omissions
from datasets.models import Outline, Region
from datasets.projects.studies import load_study
from datasets.study.files import read_study, study_document
from tests.support.exports import export, read_csv
from tests.support.gallery import CLOAK, COLLAR, RED, RUBY
from tests.support.importing import ingest
from tests.support.pictures import iou
from tests.support.study import add_region, make_project


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def files_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def by_name(dataset):
    """Each image's detections, by the stem of the name that it was imported under."""
    return {path.rpartition("_")[2].removesuffix(".jpg"): found for path, _, found in dataset}


def read_yolo(out, split, **options):
    folders = (str(out / part / split) for part in ("images", "labels"))
    return sv.DetectionDataset.from_yolo(*folders, str(out / "data.yaml"), **options)


@pytest.mark.parametrize("format_name", FORMATS)
class TestEveryFormat:
    def test_records_the_study_its_filters_and_its_counts(self, gallery, out, format_name):
        counts = export(gallery, format_name, out, search="velvet, 1600-1700")

        assert (counts["images"], counts["regions"]) == (1, 1)
        manifest = json.loads((out / "impasto-export.json").read_text())
        assert manifest["counts"] == counts
        assert manifest["filters"] == {"fine_label": "velvety", "year_from": 1600, "year_to": 1700}
        recorded = read_study(str(out / "study.toml"))
        assert study_document(recorded) == study_document(load_study(gallery))

    def test_holds_a_models_unreviewed_regions_only_on_request(self, gallery, out, format_name):
        def exported(**filters):
            counts = export(gallery, format_name, out, **filters)
            return counts["regions"], counts["unreviewed_left_out"]

        assert [exported(), exported(unreviewed=True)] == [(3, 1), (4, 0)]
        gallery.regions.filter(origin="model").update(review="accepted")
        gallery.regions.filter(fine_label__name="lace").update(review="rejected")
        assert exported() == (3, 0)

    def test_leaves_nothing_of_a_wider_export(self, gallery, tmp_path, format_name):
        export(gallery, format_name, tmp_path / "again", with_images=True)
        for folder in ("again", "fresh"):
            counts = export(gallery, format_name, tmp_path / folder, with_images=True, split="val")
        assert (counts["images"], counts["regions"]) == (1, 1)
        again, fresh = (
            {p.relative_to(tmp_path / f) for p in (tmp_path / f).rglob("*")}
            for f in ("again", "fresh")
        )
        assert again == fresh

    def test_replaces_no_file_that_is_not_an_exports(self, gallery, out, format_name):
        out.mkdir()
        (out / "study.toml").write_text("mine")
        with pytest.raises(Refusal, match="not from an export"):
            export(gallery, format_name, out)
        assert files_in(out) == {"study.toml"}
        assert (out / "study.toml").read_text() == "mine"


def test_yolo_boxes(gallery, out):
    counts = export(gallery, "yolo", out, with_images=True)

    train = read_yolo(out, "train")
    assert train.classes == ["fabric", "gem"]
    assert list(by_name(train)) == ["queen"]
    queen = by_name(train)["queen"]
    assert queen.class_id.tolist() == [0, 1]
    assert np.allclose(queen.xyxy, [[20, 10, 140, 90], [70, 60, 90, 80]], atol=0.01)
    # Checked and found empty is background; the image that nobody has looked at is not.
    assert len(by_name(read_yolo(out, "test"))["empty"]) == 0
    assert counts["images_left_out"] == 1
    assert (out / yaml.safe_load((out / "data.yaml").read_text())["val"]).is_dir()


def test_yolo_segments_keep_holes_and_parts(gallery, out):
    add_region(gallery.images.get(source_name="collar.png"), (0, 0, 9, 9))
    counts = export(gallery, "yolo-seg", out, with_images=True)

    cloak, ruby = by_name(read_yolo(out, "train", force_masks=True))["queen"].mask
    assert not cloak[35:45, 45:55].any()
    assert cloak[65:85, 115:135].all()
    # That reader also fills the pixels under a polygon's far edges.
    assert min(iou(cloak, CLOAK), iou(ruby, RUBY)) > 0.9
    assert (counts["regions"], counts["regions_left_out"]) == (2, 2)
    # The region with no outline would have been background in it.
    assert not (out / "labels/val").exists()


@pytest.mark.parametrize(
    ("splits", "folders", "remark"),
    [
        (["train", "test"], ["images/train", "images/train", "images/test"], "No val image"),
        (["val"], [None, "images/val", None], "No train image"),
    ],
)
def test_yolo_names_only_folders_that_are_there_and_says_why(gallery, out, splits, folders, remark):
    gallery.images.exclude(split__in=splits).delete()
    counts = export(gallery, "yolo", out, with_images=True)

    text = (out / "data.yaml").read_text()
    assert [yaml.safe_load(text)[split] for split in ("train", "val", "test")] == folders
    assert remark in text
    assert remark in omissions(FORMATS["yolo"], counts)[-1]


def test_voc(gallery, out):
    gallery.materials.filter(name="gem").update(name="<gém & co>")
    export(gallery, "voc", out, with_images=True)

    dataset = sv.DetectionDataset.from_pascal_voc(str(out / "JPEGImages"), str(out / "Annotations"))
    found = by_name(dataset)
    assert {name: len(its) for name, its in found.items()} == {"queen": 2, "collar": 1, "empty": 0}
    assert [dataset.classes[at] for at in found["queen"].class_id] == ["fabric", "<gém & co>"]
    assert found["queen"].xyxy.tolist() == [[20, 10, 140, 90], [70, 60, 90, 80]]
    sets = {file.stem: file.read_text().split() for file in (out / "ImageSets/Main").iterdir()}
    assert [stem[7:] for stem in sets["trainval"]] == ["queen", "collar"]
    assert [stem[7:] for stem in sets["test"]] == ["empty"]


@pytest.mark.parametrize(("gem", "ignore"), [(7, 255), (255, 65535)])
def test_masks_put_the_smaller_on_top_and_ignore_the_rest(gallery, out, monkeypatch, gem, ignore):
    monkeypatch.setattr(label_masks, "STRIP_PIXELS", 200 * 7)
    gallery.materials.filter(name="gem").update(category_id=gem)
    export(gallery, "masks", out, with_images=True)

    rows = {row["source_name"]: row for row in read_csv(out / "masks.csv")}
    pixels = {name: np.array(Image.open(out / row["mask"])) for name, row in rows.items()}
    assert np.array_equal(pixels["queen.png"], np.select([RUBY, CLOAK], [gem, 3], ignore))
    assert np.array_equal(pixels["collar.png"], np.where(COLLAR, 3, ignore))
    assert (pixels["unasked.png"] == ignore).all()
    assert read_csv(out / "mask_values.csv")[-1] == {"value": str(ignore), "name": "ignore"}
    assert Image.open(out / rows["queen.png"]["image"]).size == (200, 100)


def test_a_large_mask_is_never_in_memory_whole(db, out):
    project = make_project("solo")
    project.images.update(width=10_000, height=10_000)
    region = add_region(project.images.get(), (0, 0, 500, 9000))
    Outline.objects.create(region=region, segmentation=[[0, 0, 500, 0, 0, 9000]], area=1)
    tracemalloc.start()
    export(project, "masks", out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def test_crops_are_in_folders_by_material_and_then_fine_label(gallery, out):
    export(gallery, "crops", out)

    materials = ImageFolder(out / "train")
    assert materials.classes == ["fabric", "gem"]
    (cloak, _), (ruby, _) = materials
    assert (cloak.size, ruby.size) == ((120, 80), (20, 20))
    assert np.allclose(np.mean(ruby, axis=(0, 1)), RED, atol=8)
    assert ImageFolder(out / "val/fabric", allow_empty=True).classes == ["lace", "velvety"]


def test_crops_of_two_selections_are_numbered_alike(gallery, out):
    export(gallery, "crops", out, split="val")
    assert ImageFolder(out / "val", allow_empty=True).class_to_idx == {"fabric": 0, "gem": 1}


def test_coco_keeps_licences_and_supercategories(gallery, out):
    address = "https://creativecommons.org/licenses/by-nc/4.0/"
    gallery.images.filter(split="train").update(licence=f"CC BY-NC 4.0 ({address})")
    gallery.images.filter(split="val").update(licence="Public domain")
    gallery.materials.filter(name="gem").update(supercategory="mineral")
    export(gallery, "coco", out)

    document = json.loads((out / "annotations.json").read_text())
    licences = {entry["id"]: (entry["name"], entry["url"]) for entry in document["licenses"]}
    assert {image["split"]: licences.get(image.get("license")) for image in document["images"]} == {
        "train": ("CC BY-NC 4.0", address),
        "val": ("Public domain", ""),
        "test": None,
    }
    assert [entry["supercategory"] for entry in document["categories"]] == ["material", "mineral"]


@pytest.mark.parametrize("names", [("a/b", "a:b"), ("..", "NUL")])
def test_no_name_makes_two_classes_share_a_folder_or_leave_it(gallery, out, names):
    for material, name in zip(gallery.materials.all(), names, strict=True):
        gallery.materials.filter(pk=material.pk).update(name=name)
    export(gallery, "crops", out)
    assert sorted(ImageFolder(out / "train").targets) == [0, 1]
    assert "NUL" not in ImageFolder(out / "train").classes


@pytest.mark.parametrize("filters", [{}, {"split": "train"}])
def test_coco_out_and_in_again_is_the_same_dataset(gallery, tmp_path, filters):
    for number in range(9):
        Image.new("RGB", (8, 8), (number * 25, 0, 0)).save(tmp_path / f"gallery/{number}.png")
    ingest("gallery", tmp_path / "gallery")
    Region.objects.filter(fine_label__name="velvety").update(
        fine_votes={"velvety": 4}, review="accepted"
    )
    add_region(gallery.images.get(title="The Queen"), (0.25, 1.5, 9.75, 9), is_crowd=True)

    def dataset(project, folder):
        export(project, "coco", folder, with_images=True, unreviewed=True, **filters)
        document = json.loads((folder / "annotations.json").read_text())
        names = {}
        for image in document["images"]:
            # It begins with the id, which is new in the copy.
            del image["file_name"]
            names[image["id"]] = image["id"] = image["source_name"]
        for annotation in document["annotations"]:
            annotation |= {"id": None, "image_id": names[annotation["image_id"]]}
        lists = {key: document[key] for key in ("categories", "images", "annotations")}
        return {
            key: sorted(json.dumps(e, sort_keys=True) for e in its) for key, its in lists.items()
        }

    first = dataset(gallery, tmp_path / "first")
    copy, report = ingest(
        "copy", tmp_path / "first", annotations=tmp_path / "first/annotations.json"
    )
    assert report.refused == []
    assert len(first["annotations"]) >= 4
    assert dataset(copy, tmp_path / "second") == first


@given(st.text("aZ9_-./ é", max_size=12))
def test_a_plain_name_gets_the_stem_that_a_slug_would_give(name):
    with mock.patch.object(base, "PLAIN_NAME", re.compile("(?!)")):
        by_slug = base.file_stem(7, name)
    assert base.file_stem(7, name) == by_slug
    assert base.file_stem(7, "2024/IMG_0012-b.JPG") == "000007_img_0012-b"
