"""A whole kind of model in one module: it guesses that everything is the commonest material."""

from collections import Counter

import torch
from pydantic import BaseModel

from ml.actions.base import Action
from ml.actions.densifying import Densify, model_region
from ml.kinds.base import ModelKind, Scores
from ml.vision.bootstrap import Estimate

MIDDLE_XYXY = (300, 300, 500, 500)


class Settings(BaseModel, extra="forbid"):
    rarest: bool = False


def default_settings(example_count):
    return Settings()


def train(examples, *, class_count, settings, run, start_from):
    counts = Counter(one.class_index for example in examples for one in example.instances)
    return {"counts": torch.tensor([counts[index] for index in range(class_count)])}


def load(weights, *, class_count, settings):
    """The model is the index of a class."""
    return int(weights["counts"].argmin() if settings.rarest else weights["counts"].argmax())


def guess(loaded):
    return loaded.version.project.materials.get(pk=loaded.version.class_ids[loaded.model])


def find_regions(loaded, images, materials):
    for image in images:
        yield [model_region(loaded.version, image, guess(loaded), MIDDLE_XYXY, 0.9)]


class Retitle(Action):
    name = "retitle"
    button = "Title the images"
    job_title = "Titling with"

    def apply(self, loaded):
        return {"titled": loaded.version.project.images.update(title=guess(loaded).name)}


class CensusKind(ModelKind):
    name = "census"
    title = "Census"
    summary = "Goes by which material is commonest."
    label_name = "regions"
    advice = "Mark some."
    methods = {"counting": __name__}
    figure_titles = {"hit_rate": "Hit rate"}
    compared_on = "hit_rate"
    class_figure_title = "Hit rate"
    actions = (Retitle(), Densify(find_regions))

    def score(self, loaded, examples, class_ids):
        said = guess(loaded).pk
        truths = [class_ids[one.class_index] for example in examples for one in example.instances]
        figure = Estimate(*[truths.count(said) / len(truths)] * 3)
        return Scores({"hit_rate": figure}, [float(pk == said) for pk in class_ids])
