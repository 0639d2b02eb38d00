import io
from dataclasses import replace

import numpy as np
import pytest
from django.test import Client
from PIL import Image

from annotation.instructions import examples, versions
from annotation.pipeline import catch_up
from annotation.quality import checks
from annotation.quality.standing import standing_of
from annotation.stages import STAGES
from annotation.workers import invitations, tokens
from common.errors import Refusal
from curation.removing.rows import Rows
from datasets.images import leftovers
from datasets.projects.studies import load_study
from tests.support.gold import presence_gold
from tests.support.instructions import stored_image, upload_example
from tests.support.pictures import save_picture
from tests.support.study import add_region, answer, change_study, know, make_project, new_worker
from tests.support.worker_script import WorkerScript


@pytest.fixture
def wood(solo):
    return solo.materials.get()


def shown(project, stage):
    return [each["why"] for each in versions.as_it_stands(project, STAGES[stage]).examples]


def picture_path(worker):
    [example] = WorkerScript(worker).lease("presence")["instructions"]["examples"]
    return example["picture"]


def test_an_upload_is_made_upright_and_small_and_keeps_only_its_pixels(solo, wood, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "A private name"
    Image.new("RGB", (2000, 1000), "red").save(path := tmp_path / "a.jpg", exif=exif)
    path.write_bytes(path.read_bytes() + b"<script>alert(1)</script>")

    jpeg = examples.add(solo, wood, path, is_right=True, why="Red.").jpeg

    assert Image.open(io.BytesIO(jpeg)).size == (280, 560)
    assert b"private" not in jpeg
    assert b"script" not in jpeg


def test_what_is_no_picture_or_too_large_or_unexplained_is_refused(solo, wood, tmp_path):
    (svg := tmp_path / "a.png").write_text('<svg onload="alert(1)"/>')
    Image.new("1", (9000, 9000)).save(vast := tmp_path / "vast.png")
    for path, why, cause in ((svg, "A", "SVG"), (vast, "A", "64 megapixels"), (vast, " ", "why")):
        with pytest.raises(Refusal, match=cause):
            examples.add(solo, wood, path, is_right=True, why=why)
    for _ in range(6):
        upload_example(solo, wood, tmp_path)
    with pytest.raises(Refusal, match="can have 6"):
        upload_example(solo, wood, tmp_path)


def test_a_region_is_framed_where_it_lies(solo, wood, tmp_path):
    region = add_region(stored_image(solo, tmp_path), (300, 225, 500, 375))
    jpeg = examples.add(solo, wood, region, is_right=True, why="A plank.").jpeg

    pixels = np.asarray(Image.open(io.BytesIO(jpeg))).astype(int)
    # The box is four fifths of the picture, and the line's middle lies three pixels outside it.
    for edge in (pixels[30, 50:390], pixels[299, 50:390], pixels[40:290, 41], pixels[40:290, 398]):
        assert np.abs(edge - (240, 180, 76)).mean() < 25


def test_each_stage_shows_the_examples_of_what_it_asks(solo, wood, tmp_path):
    assert shown(solo, "fine") == []
    upload_example(solo, wood, tmp_path, "Stone.", is_right=False)
    upload_example(solo, wood, tmp_path, "A plank.")
    assert shown(solo, "fine") == shown(solo, "comparison") == []
    upload_example(solo, wood.fine_labels.first(), tmp_path, "A log.")

    for stage in ("presence", "clicks", "audit"):
        assert shown(solo, stage) == ["A plank.", "Stone."]
    assert shown(solo, "fine") == ["A log."]


def test_a_page_has_only_its_own_labels_examples(db, tmp_path):
    project = make_project("solo", materials=("wood", "sky"))
    for label in project.materials.all():
        upload_example(project, label, tmp_path, f"It is {label}.")

    told = WorkerScript(new_worker(project)).lease("presence")["instructions"]
    assert [(it["label"], it["why"]) for it in told["examples"]] == [("wood", "It is wood.")]


def test_a_token_reaches_only_its_projects_examples(solo, paper, wood, tmp_path):
    ours = upload_example(solo, wood, tmp_path)
    theirs = upload_example(paper, paper.materials.get(), tmp_path)
    path = picture_path(worker := new_worker(solo))

    assert Client().get(path).content == ours.jpeg
    assert Client().get(path.replace(ours.key, theirs.key)).status_code == 404
    invitations.revoke_link(worker, curator=None)
    assert Client().get(path).status_code == 404


def test_an_image_that_is_held_or_reported_is_not_shown_as_an_example(solo, wood, tmp_path):
    image = stored_image(solo, tmp_path)
    examples.add(solo, wood, image, is_right=True, why="A plank.")
    path = picture_path(worker := new_worker(solo))
    others = path.replace(path.split("/")[3], tokens.examples_path(solo).split("/")[3])

    worker.reports.create(image=image, text="Upsetting")
    assert (Client().get(path).status_code, Client().get(others).status_code) == (404, 200)
    solo.images.update(on_hold=True)
    assert Client().get(others).status_code == 404


def test_an_image_is_never_both_gold_and_an_example(solo, wood, tmp_path):
    golden, seen, unseen = (stored_image(solo, tmp_path, seed) for seed in range(3))
    for image in (golden, seen, unseen):
        know(image, wood, "present")
    presence_gold(golden, wood)
    for source in (golden, add_region(golden), tmp_path / "stored-0.png"):
        with pytest.raises(Refusal, match="is gold"):
            examples.add(solo, wood, source, is_right=True, why="A plank.")

    first = examples.add(solo, wood, seen, is_right=True, why="A plank.")
    picture_path(new_worker(solo))
    examples.remove(examples.add(solo, wood, unseen, is_right=True, why="A slip."))
    examples.remove(first)
    presence_gold(unseen, wood)
    with pytest.raises(Refusal, match="were shown it as an example of wood"):
        presence_gold(seen, wood)


def test_an_image_takes_its_examples_with_it_and_no_others(solo, wood, tmp_path):
    image = stored_image(solo, tmp_path)
    for source in (image, add_region(image), tmp_path / "stored-0.png"):
        examples.add(solo, wood, source, is_right=True, why="A plank.")
    kept = upload_example(solo, wood, tmp_path)

    Rows.of_images(solo.images.filter(pk=image.pk)).delete()
    leftovers.clear()

    assert list(solo.examples.all()) == [kept]
    assert Client().get(picture_path(new_worker(solo))).content == kept.jpeg


def test_an_upload_that_is_imported_later_is_no_check_and_goes_with_its_image(solo, wood, tmp_path):
    path = save_picture(tmp_path / "stored-0.png", (800, 600), 0)
    examples.add(solo, wood, path, is_right=True, why="A plank.")
    image = stored_image(solo, tmp_path)
    catch_up(solo)
    answer(solo, "presence", {"present": True})
    settled = solo.questions.filter(stage="presence", state="decided")
    standing = standing_of(new_worker(solo), STAGES["presence"])

    taken = checks._take(standing, [question.pk for question in settled], 2)
    assert [question.image for question in taken] == [solo.images.exclude(pk=image.pk).get()]
    Rows.of_images(solo.images.filter(pk=image.pk)).delete()
    assert not solo.examples.exists()


def test_examples_are_copied_by_name_once_and_never_onto_gold(db, tmp_path):
    source = make_project("solo", materials=("wood", "sky"), name="source")
    wood, sky = source.materials.all()
    upload_example(source, wood, tmp_path, "A plank.")
    upload_example(source, wood.fine_labels.last(), tmp_path, "A table.")
    upload_example(source, sky, tmp_path, "Blue.")
    examples.add(source, wood, stored_image(source, tmp_path), is_right=True, why="Gold there.")
    target = make_project("solo", name="target")
    change_study(target, materials=(replace(load_study(target).materials[0], name="Wood"),))
    know(golden := stored_image(target, tmp_path), target.materials.get(), "present")
    presence_gold(golden, target.materials.get())

    assert [examples.copy_examples(source, target) for _ in range(2)] == [2, 0]
    assert (shown(target, "presence"), shown(target, "fine")) == (["A plank."], ["A table."])
    original = source.examples.get(why="A plank.")
    assert bytes(target.examples.get(why="A plank.").jpeg) == bytes(original.jpeg)


def test_an_example_that_is_sent_twice_is_added_once(solo, wood, tmp_path):
    Image.new("RGB", (300, 200), "red").save(path := tmp_path / "a.png")
    first, again, other = (
        examples.add(solo, wood, path, is_right=True, why=why) for why in ("Red.", "Red. ", "Flat.")
    )
    assert first == again != other
    assert examples.live(solo).count() == 2
