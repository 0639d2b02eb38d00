import numpy as np
import pytest
from django.db.models import OuterRef

from common import chunks
from datasets import changes
from datasets.images import embeddings
from datasets.labels import editing, states
from datasets.models import Image, Project, Region
from datasets.projects.lifecycle import operator
from tests.support.removing import named, remove
from tests.support.study import add_region, make_project

VECTORS = np.random.default_rng(0).normal(size=(5, 384)).astype(np.float16)


@pytest.fixture
def region(solo):
    region = add_region(solo.images.get())
    embeddings.store_image_vectors({region.image_id: VECTORS[0]})
    embeddings.store_region_vectors({region.pk: VECTORS[1]})
    region.refresh_from_db()
    return region


def has_vector(region):
    return embeddings.region_vectors([region.pk])[0].tolist() == [region.pk]


def test_vectors_come_back_in_order_of_id_however_many_are_asked_for(db, monkeypatch):
    project = make_project("solo", images=5)
    ids = sorted(project.images.values_list("id", flat=True))
    assert embeddings.image_vectors(ids)[1].shape == (0, 384)
    embeddings.store_image_vectors({ids[n]: VECTORS[n] for n in (4, 0, 3, 1)})
    embeddings.store(Image, {ids[0]: VECTORS[2]}, "another model")
    assert len(embeddings.image_vectors(np.arange(ids[0], ids[0] + 100_000))[0]) == 4

    monkeypatch.setattr(chunks, "IDS_PER_QUERY", 2)
    found, matrix = embeddings.image_vectors(ids[::-1] + ids)
    assert found.tolist() == [ids[n] for n in (0, 1, 3, 4)]
    np.testing.assert_array_equal(matrix, VECTORS[[0, 1, 3, 4]], strict=True)
    assert embeddings.coverage(project) == (4, 5)


def test_a_sweep_can_tell_which_project_has_gained_vectors(region):
    other = make_project("paper")

    def latest(*subjects):
        number = embeddings.latest_embedding(OuterRef("pk"), *subjects)
        return dict(Project.objects.values_list("id", number))

    before, of_images = latest(), latest(Image)
    embeddings.store_region_vectors({region.pk: VECTORS[2]})
    assert latest()[region.project_id] > before[region.project_id] > 0
    assert (latest(Image), latest()[other.pk]) == (of_images, 0)


def test_a_region_loses_its_vector_whoever_moves_its_box(region):
    Region.objects.store([region], "support")
    assert has_vector(region)
    label = states.Label(region.image_id, region.material_id, region.pk)
    points = [[5, 50], [50, 5], [90, 50], [50, 90]]
    for move in (
        lambda: editing.move_points(region, points, curator=operator()),
        lambda: states.restore(label, {"x0": 1}),
        lambda: Region.objects.store([Region.objects.get()], "x0"),
    ):
        embeddings.store_region_vectors({region.pk: VECTORS[1]})
        move()
        assert not has_vector(region)


def test_new_pixels_take_the_vectors_of_an_image_and_its_regions(region):
    changes.pixels_changed.send(Image, image=region.image)
    assert (embeddings.coverage(region.project), has_vector(region)) == ((0, 1), False)


def test_vectors_go_with_their_image(region):
    remove(named(region.project, region.image.source_name))
    assert not region.vectors.exists()
    assert embeddings.coverage(region.project) == (0, 0)
