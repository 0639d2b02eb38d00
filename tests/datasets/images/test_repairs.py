import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import pyvips
import tifffile
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from PIL import Image as Pillow

from datasets.images import files, repairs, tiles
from datasets.images.files import derivative_name, original_name, read_file
from datasets.images.pixels import FULL, THUMBNAIL
from datasets.images.repairs import Trouble
from datasets.models import Image, Maker, Outline, Region
from ml.data.pictures import StoredPicture
from ml.inference import outlines
from ml.models import MaterialMap, ModelVersion
from tests.support.importing import ingest

_cells = np.random.default_rng(0).integers(40, 255, (6, 8, 3), np.uint8)
RGB = np.asarray(Pillow.fromarray(_cells).resize((600, 450)))
SPOILT = {
    "zstd.tif": lambda path: tifffile.imwrite(path, RGB, compression="zstd"),
    "twelve.png": lambda path: Pillow.fromarray(RGB[::-1, :, 0].astype(np.uint16) * 16).save(path),
    "infrared.tif": lambda path: tifffile.imwrite(
        path, np.dstack([RGB[:, ::-1], RGB[..., 0]]), extrasamples=["unspecified"]
    ),
}
SOUND = {
    "black.tif": lambda path: tifffile.imwrite(path, 0 * RGB, compression="zstd"),
    "white.png": lambda path: Pillow.new("L", (60, 45), 255).save(path),
    "copy.jpg": lambda path: Pillow.fromarray(RGB).save(path),
}


def trust_libvips(original, folder):
    """As version 0.1 read every file."""
    image = pyvips.Image.new_from_file(str(original), fail_on="truncated").colourspace("srgb")
    image = image.flatten(background=255) if image.hasalpha() else image
    image.jpegsave(str(folder / FULL), Q=95, subsample_mode="off", keep="none")
    return (image.width, image.height), ()


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, write in (SPOILT | SOUND).items():
        write(folder / name)
    return folder


@pytest.fixture
def ingest_as_before(db, monkeypatch):
    def run(folder):
        with monkeypatch.context() as patch:
            patch.setattr(files, "make_full", trust_libvips)
            return ingest("old", folder)[0]

    return run


@pytest.fixture
def old(ingest_as_before, folder):
    return ingest_as_before(folder)


def troubles():
    images = Image.objects.all()
    faults = repairs.find_faults(images, lambda *_: None)
    return {name: fault.trouble for fault, _, name in repairs.named(faults, images)}


def command(*arguments):
    call_command(*arguments, "--json", stdout=(output := io.StringIO()))
    return json.loads(output.getvalue())


def error_of(image):
    shown = Pillow.open(io.BytesIO(read_file(derivative_name(image.sha256, FULL))))
    return np.abs(np.asarray(shown).astype(int) - RGB).mean()


def add_region(image, outline_origin, review="unreviewed", origin="import", **fields):
    box = {"x0": 10, "y0": 10, "x1": 200, "y1": 150, "outline_owed": False}
    material = image.project.materials.first()
    region = Region.objects.create(
        project=image.project, image=image, material=material, origin=origin, **box, **fields
    )
    polygon = [[10, 10, 200, 10, 200, 150]]
    Outline.objects.create(
        region=region, segmentation=polygon, area=1, origin=outline_origin, review=review
    )
    return region


def test_spoilt_pictures_are_named_and_made_again_and_blank_originals_are_not(old):
    assert troubles() == dict.fromkeys(SPOILT, Trouble.MISREAD)
    blank = old.images.get(source_name="zstd.tif")
    assert (blank.likeness, blank.looks_like) == ("", None)

    assert {each["source_name"] for each in command("repair")["repaired"]} == set(SPOILT)
    mended = old.images.get(pk=blank.pk)
    assert error_of(mended) < 1
    assert (mended.looks_like.source_name, mended.split) == ("copy.jpg", blank.split)
    assert command("repair", "old") == {"repaired": [], "not_repaired": []}


def test_what_people_made_stays_and_what_machines_saw_goes(old):
    image = old.images.get(source_name="zstd.tif")
    kept = [add_region(image, "curator"), add_region(image, "model", "accepted")]
    kept.append(add_region(old.images.get(source_name="copy.jpg"), "model"))
    guessed = add_region(image, "model")
    add_region(image, "model", origin="model", maker=Maker.named("detector v1"))
    version = ModelVersion.objects.create(
        project=old, kind="materials", number=1, maker=Maker.named("materials v1"), last_region_id=0
    )
    MaterialMap.objects.create(image=image, version=version)

    command("repair")
    assert set(old.regions.all()) == {*kept, guessed}
    assert {outline.region for outline in Outline.objects.all()} == set(kept)
    assert not MaterialMap.objects.exists()
    assert outlines.outline_regions(old, method="grabcut-box").outlined == 1


def test_a_repair_that_was_cut_short_is_done_again(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(repairs, "_record", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            command("repair")
    assert troubles().keys() == SPOILT.keys()


def test_pages_tell_browsers_once_that_their_pictures_are_stale(old, client):
    client.force_login(old.members.get().user)
    page, cookie = f"/p/old/images/{old.images.first().pk}/", f"pictures-{old.pk}"
    assert "Cookie" in client.get(f"{page}thumbnail.jpg")["Vary"]
    assert cookie not in client.get(page).cookies
    command("repair")
    assert cookie in client.get(page).cookies
    assert cookie not in client.get(page).cookies


def test_another_import_of_the_files_is_right_and_says_what_it_did(old, folder):
    project, report = ingest("new", folder)
    assert error_of(project.images.get(source_name="zstd.tif")) < 1
    assert troubles() == {}
    by_word = {what.split()[0]: set(names) for what, names in report.lists.items()}
    assert (by_word["Stretched"], by_word["Shown"]) == ({"twelve.png"}, {"infrared.tif"})
    assert by_word["Stored"] == set(SPOILT)


def test_a_picture_from_a_damaged_original_is_named_and_left(ingest_as_before, tmp_path):
    (folder := tmp_path / "in").mkdir()
    tifffile.imwrite(path := folder / "cut.tif", RGB, compression="lzw", rowsperstrip=16)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    ingest_as_before(folder)
    assert troubles() == {"cut.tif": Trouble.DAMAGED}
    with pytest.raises(SystemExit):
        command("repair")


@pytest.fixture
def image(db, folder):
    return ingest("a", folder)[0].images.get(source_name="zstd.tif")


@pytest.fixture
def tiled(monkeypatch):
    monkeypatch.setattr(tiles, "MOST_PIXELS_WHOLE", 0)


@pytest.mark.parametrize("name", [FULL, THUMBNAIL, "tiles/1/1_0.jpg"])
def test_a_lost_or_emptied_file_is_noticed_and_made_again(tiled, image, name):
    stored = derivative_name(image.sha256, name)
    content = read_file(stored)
    default_storage.delete(stored)
    assert troubles() == {"zstd.tif": Trouble.LOST}
    command("repair")
    assert troubles() == {}
    default_storage.save(stored, ContentFile(b""))
    with ThreadPoolExecutor() as threads:
        assert set(threads.map(read_file, [stored] * 4)) == {content}


def test_a_small_picture_that_an_earlier_version_did_not_make_is_made_and_kept(image, client):
    stored, imported = derivative_name(image.sha256, files.SMALL), files.small_picture(image.sha256)
    default_storage.delete(stored)
    assert troubles() == {}
    client.force_login(image.project.members.get().user)
    reply = client.get(f"/p/a/images/{image.pk}/{files.SMALL}")
    assert (reply["Content-Type"], reply.content) == ("image/webp", imported)
    assert default_storage.exists(stored)


def test_pages_models_and_exports_work_with_no_derivatives(image, client, settings, tmp_path):
    def lose():
        shutil.rmtree(settings.MEDIA_ROOT / "derivatives")

    client.force_login(image.project.members.get().user)
    for path in ("tiles/1/1_0.jpg", "crop.jpg?box=1,1,50,50"):
        lose()
        assert client.get(f"/p/a/images/{image.pk}/{path}")["Content-Type"] == "image/jpeg"
    lose()
    assert StoredPicture(image.sha256, image.size_wh).read((0, 0, 9, 9), 9).any()
    lose()
    command("export", "a", "--out", tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == Image.objects.count()


def test_asking_for_a_tile_that_never_was_makes_nothing(image, monkeypatch):
    monkeypatch.delattr(files, "make_lost_derivatives")
    with pytest.raises(FileNotFoundError):
        read_file(derivative_name(image.sha256, "tiles/1/2_0.jpg"))


def test_with_no_original_the_cause_is_named_and_importing_again_mends_it(image, folder):
    default_storage.delete(derivative_name(image.sha256, FULL))
    default_storage.delete(original_name(image.sha256))
    with pytest.raises(files.PictureLost, match="doctor"):
        error_of(image)
    assert troubles() == {"zstd.tif": Trouble.NO_ORIGINAL}
    with pytest.raises(SystemExit):
        command("repair")
    ingest("a", folder)
    assert error_of(image) < 1
