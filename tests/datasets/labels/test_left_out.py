from itertools import product

from datasets.labels import derived, editing
from datasets.models import Region, Review
from datasets.projects import lifecycle
from tests.support.study import add_region, make_project


def test_a_region_and_a_query_agree_on_what_is_left_out(solo):
    image, fields = solo.images.get(), ("review", "fine_state", "audit", "support")
    for values in product(Review, Region.FineState, Region.Audit, (None, 0, 1)):
        add_region(image, **dict(zip(fields, values, strict=True)))
    kept = {region for region in image.regions.all() if not region.is_left_out}
    assert kept == set(image.regions.exportable())
    # Every accepted one, and the unreviewed ones that nothing puts in doubt.
    assert len(kept) == 4 * 5 * 3 + 3 * 4 * 2


def test_a_retired_materials_region_is_not_exported_but_still_says_that_it_is_present(solo):
    image = add_region(solo.images.get()).image
    solo.materials.update(retired=True)
    derived.derive([image.pk])
    assert not image.regions.exportable().exists()
    assert image.presences.get().state == "present"


def test_a_relabel_derives_once_and_for_both_materials(db, monkeypatch):
    project = make_project("solo", materials=("wood", "sky"))
    region = add_region(project.images.get(), material="wood")
    derived.derive([region.image_id])
    derive, calls = derived.derive, []
    monkeypatch.setattr(derived, "derive", lambda *ids: calls.append(derive(*ids)))
    sky = project.materials.get(name="sky")
    editing.relabel(project, [region.pk], sky, None, curator=lifecycle.operator())
    assert len(calls) == 1
    assert [(each.material, each.state) for each in region.image.presences.all()] == [
        (sky, "present")
    ]
