import threading
import weakref

import numpy as np
import pytest

from datasets.models import Image
from datasets.search import matrices
from datasets.search.matrices import matrix_of
from datasets.search.ranks import Place, best_rows
from tests.support.searching import index_image
from tests.support.study import make_project


@pytest.mark.parametrize("every", [1, 2, 25])
def test_the_best_are_exact_however_few_the_selection_holds(db, every):
    project = make_project("solo", images=60)
    project.images.update(search_owed=False)
    ids = np.array(project.images.order_by("id").values_list("id", flat=True))
    scores = np.random.default_rng(0).integers(0, 20, 60).astype(np.float32) / 7
    selection = project.images.filter(pk__in=ids[::every].tolist())
    expected = sorted(range(0, 60, every), key=lambda row: (-scores[row], ids[row]))

    found, after = [], None
    while len(rows := best_rows(ids, scores, selection, 2, after)):
        found += rows.tolist()
        after = Place(float(scores[rows[-1]]), int(ids[rows[-1]]))
    assert found == expected


def test_a_byte_a_number_keeps_the_products_as_the_matrix_grows(db):
    project, chance = make_project("solo", images=25), np.random.default_rng(0)
    vectors = chance.normal(size=(25, 768))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for image, vector in zip(project.images.order_by("id"), vectors, strict=True):
        index_image(image, vector)
        matrix = matrix_of(project, Image)
    products = matrix.times(vectors.T.astype(np.float32))
    assert np.abs(products - (vectors @ vectors.T)[:, None]).max() < 0.002


def test_an_idle_matrix_gives_its_memory_back_and_is_read_again(db, monkeypatch):
    project, is_freed = make_project("solo", images=1), threading.Event()
    index_image(project.images.get(), np.ones(768))
    monkeypatch.setattr(matrices, "IDLE_SECONDS", 0.01)
    weakref.finalize(matrix_of(project, Image).levels.base, is_freed.set)
    assert is_freed.wait(30)
    assert matrix_of(project, Image).ids.tolist() == [project.images.get().pk]
