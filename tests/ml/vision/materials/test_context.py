from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from ml.vision.base import WeightsUnavailable
from ml.vision.materials.context import names, siglip
from ml.vision.materials.context.reader import ContextReader
from ml.vision.materials.settings import SIGLIP
from tests.support.shapes import ArrayPicture
from tests.support.swatches import save_classifier, swatch_example, twin_example


def reader_of(model, folder, choice="both"):
    return ContextReader(choice, object_model=model, place_model=model, folder=folder)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [("classifier", 1), ("segmenter", 32), pytest.param("siglip", 14, marks=pytest.mark.weights)],
)
def test_any_provider_gives_objects_and_places_and_is_asked_once(
    request, kind, cells, siglip_cache
):
    model = SIGLIP if kind == "siglip" else request.getfixturevalue(kind)
    reader, picture = reader_of(model, siglip_cache), swatch_example(0).picture
    objects, places = reader.read(picture)
    assert objects.shape == (len(reader.object_names), cells, cells)
    assert places.shape == (len(reader.place_names),)
    assert objects.exp().sum(dim=0).numpy() == pytest.approx(1, abs=0.01)
    assert places.exp().sum() == pytest.approx(1, abs=0.01)

    picture.max_sides_read.clear()
    again = reader_of(model, siglip_cache).read(picture)
    assert picture.max_sides_read == []
    assert torch.equal(again.objects, objects)
    assert torch.equal(again.places, places)

    sliver = ArrayPicture("sliver", np.zeros((1, 3, 3), np.uint8))
    assert not torch.equal(reader.read(sliver).objects, objects)


@pytest.mark.weights
def test_siglip_finds_objects_where_they_are_without_the_network(
    siglip_cache, go_offline, monkeypatch
):
    reader_of(SIGLIP, siglip_cache).read(swatch_example(0).picture)
    attempts = go_offline()
    monkeypatch.setattr(siglip.SiglipProvider, "_embed_names", None)
    reader = reader_of(SIGLIP, siglip_cache)
    lawn = reader.read(replace(twin_example(1, seed=0).picture, key="unseen"))
    grass = lawn.objects[reader.object_names.index("grass")].exp()
    assert grass[:, :4].mean() > 2 * grass[:, -4:].mean()
    assert attempts == []


def test_new_weights_in_the_same_folder_are_asked_afresh(tmp_path):
    picture, answers = swatch_example(0).picture, []
    for seed in (0, 1):
        model = save_classifier(tmp_path / "model", seed)
        answers.append(reader_of(model, tmp_path / "cache").read(picture).places)
    assert not torch.equal(*answers)


def test_a_cached_file_that_was_cut_short_is_made_again(classifier, tmp_path):
    reader, picture = reader_of(classifier, tmp_path, "places"), swatch_example(0).picture
    places = reader.read(picture).places
    [file] = tmp_path.rglob("*.npy")
    file.write_bytes(file.read_bytes()[:-2])
    assert torch.equal(reader.read(picture).places, places)


def test_context_that_is_not_wanted_needs_no_model(classifier, tmp_path):
    reader = ContextReader(
        "places", object_model=str(tmp_path / "absent"), place_model=classifier, folder=tmp_path
    )
    objects, places = reader.read(swatch_example(0).picture)
    assert (len(objects), len(places)) == (0, 3)


@pytest.mark.parametrize("fault", ["missing", "another model"])
def test_a_folder_without_a_model_is_refused_in_one_line(tmp_path, fault):
    folder = tmp_path / "model"
    if fault == "another model":
        save_classifier(folder)
        save_file({"weight": torch.zeros(1)}, folder / "model.safetensors")
    with pytest.raises(WeightsUnavailable, match=r"^[^\n]*give a folder[^\n]*$"):
        reader_of(str(folder), tmp_path).read(swatch_example(0).picture)


def test_the_lists_of_names_are_whole():
    assert (len(set(names.OBJECTS)), len(set(names.PLACES))) == (150, 365)
    assert (names.IS_INDOOR["kitchen"], names.IS_INDOOR["beach"]) == (True, False)
