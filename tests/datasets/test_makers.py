import json
from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from datasets.labels import editing, history
from datasets.models import Maker, Outline
from datasets.projects import lifecycle
from jobs.models import Job
from tests.support.exports import export, read_csv
from tests.support.models import ready_version
from tests.support.study import add_region, make_project, model_region

BEFORE_MAKERS = [("datasets", "0008_study_revision"), ("ml", "0002_scores_know_their_classes")]
BOX, TRIANGLE = (0, 0, 100, 100), [[0, 0, 100, 0, 0, 100]]


@pytest.mark.parametrize(
    ("name", "kind", "corrected"),
    [
        ("sam", "", "sam, corrected"),
        ("dextr v3", "dextr", "dextr v3, corrected"),
        ("dextr v3, corrected", "dextr", "dextr v3, corrected"),
        ("corrected", "", "corrected"),
        ("uncorrected", "", "uncorrected, corrected"),
        ("detector v007 (imported)", "detector", "detector v007 (imported), corrected"),
        ("x" * 40, "", "x" * 29 + ", corrected"),
    ],
)
def test_a_corrected_outline_still_names_what_made_it(db, name, kind, corrected):
    maker = Maker.named(name)
    assert (maker.name, maker.kind) == (name, kind)
    assert (maker.corrected().name, maker.corrected().kind) == (corrected, kind)


@contextmanager
def as_before_makers():
    """The models of that schema. Afterwards the database is upgraded."""
    try:
        MigrationExecutor(connection).migrate(BEFORE_MAKERS)
        yield MigrationExecutor(connection).loader.project_state(BEFORE_MAKERS).apps
    finally:
        call_command("migrate", verbosity=0)


def exported(project, folder):
    for name in ("coco", "csv"):
        export(project, name, folder / name, unreviewed=True)
    annotations = json.loads((folder / "coco/annotations.json").read_text())["annotations"]
    return annotations, read_csv(folder / "csv/regions.csv")


def test_names_become_keys_and_back_and_an_old_decision_can_be_undone(transactional_db, tmp_path):
    project = make_project("solo")
    image, material = project.images.get(), project.materials.get()
    first, second = material.fine_labels.all()[:2]
    ready_version(project), ready_version(project, "materials")
    suggested = {"fine_label": first, "fine_origin": "model", "fine_maker": Maker.named("fine v2")}
    guess = model_region(image, BOX, outline_owed=False, **suggested)
    imported = model_region(image, BOX, "detector v1 (imported)", outline_owed=False)
    plain = add_region(image, (300, 300, 400, 400), outline_owed=False)
    for region, name in (guess, "dextr v3"), (imported, "their tool, corrected"), (plain, None):
        maker = name and Maker.named(name)
        Outline(region=region, segmentation=TRIANGLE, area=1, origin="model", maker=maker).save()
    at_first = exported(project, tmp_path / "first")

    # After this, only the decision's snapshot names "dextr v3".
    by = history.Decider(project, lifecycle.operator())
    with history.recording(by, [image.pk]) as decision:
        for region in (guess, plain):
            editing.move_points(
                region, [[500, 9], [509, 0], [590, 9], [509, 90]], curator=by.curator
            )
        editing.relabel(project, [guess.pk, plain.pk], material, second, curator=by.curator)
    decided = exported(project, tmp_path / "decided")
    makers = set(Maker.objects.values_list())

    with as_before_makers() as old:
        regions = old.get_model("datasets", "Region").objects.order_by("id")
        assert list(regions.values_list("model_version", "fine_version", "outline__method")) == [
            ("detector v1", "fine v2", None),
            ("detector v1 (imported)", "", "their tool, corrected"),
            ("", "", None),
        ]
        changes = old.get_model("datasets", "Change").objects.exclude(region=None)
        snapshots = changes.order_by("region").values_list("before", flat=True)
        assert [(one["fine_version"], one["outline"]["method"]) for one in snapshots] == [
            ("fine v2", "dextr v3"),
            ("", ""),
        ]
        Job.objects.create(kind="map", project_id=project.pk, arguments={})

    assert exported(project, tmp_path / "upgraded") == decided
    assert set(Maker.objects.values_list()) == makers
    assert all(version.maker_id == str(version) for version in project.model_versions.all())
    assert Job.objects.get(kind="map").arguments == {"kind": "materials"}
    history.undo(decision, curator=by.curator)
    assert exported(project, tmp_path / "undone") == at_first
