"""Pictures of two textures, and context models with random weights, for material maps."""

import numpy as np
import torch
from transformers import (
    ConvNextImageProcessor,
    ResNetConfig,
    ResNetForImageClassification,
    SegformerConfig,
    SegformerForSemanticSegmentation,
    SegformerImageProcessor,
)

from ml.vision.examples import Example
from tests.support.rectangles import rectangle
from tests.support.shapes import ArrayPicture

# Class 0 has no example.
STRIPES, SPECKLE, CLASS_COUNT = 1, 2, 3


def swatch_example(seed):
    """Red stripes beside blue speckle, in either order, 200 x 120. The bottom is unlabelled."""
    rng = np.random.default_rng(seed)
    stripes = np.where(np.indices((120, 200, 3))[0] % 12 < 6, (220, 40, 40), (120, 20, 20))
    speckle = rng.integers((0, 0, 150), (90, 90, 255), (120, 200, 3))
    looks, border = {STRIPES: stripes, SPECKLE: speckle}, int(rng.integers(70, 130))
    left, right = (STRIPES, SPECKLE) if seed % 2 else (SPECKLE, STRIPES)
    rgb = np.hstack([looks[left][:, :border], looks[right][:, border:]]).astype(np.uint8)
    instances = rectangle(left, 0, 0, border, 100), rectangle(right, border, 0, 200, 100)
    return Example(ArrayPicture(f"swatch-{seed}", rgb), instances)


def twin_example(class_index, seed):
    """The same grey for either class, labelled far from the sea or the lawn at the left edge."""
    rng = np.random.default_rng(seed)
    rgb = rng.integers(110, 140, (64, 256, 3), np.uint8)
    scenery = [(20, 70, 200), (40, 160, 30)][class_index]
    rgb[:, :96] = scenery + rng.integers(-20, 20, (64, 96, 1))
    picture = ArrayPicture(f"twin-{class_index}-{seed}", rgb)
    return Example(picture, (rectangle(class_index, 192, 0, 256, 64),))


def save_classifier(folder, seed=0):
    torch.manual_seed(seed)
    labels = dict(enumerate(["attic", "beach", "cellar"]))
    config = ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], id2label=labels)
    ResNetForImageClassification(config).save_pretrained(folder)
    ConvNextImageProcessor(size={"shortest_edge": 32}).save_pretrained(folder)
    return str(folder)


def save_segmenter(folder):
    torch.manual_seed(0)
    config = SegformerConfig(
        depths=[1] * 4,
        hidden_sizes=[8] * 4,
        num_attention_heads=[1] * 4,
        decoder_hidden_size=8,
        initializer_range=0.5,
        id2label=dict(enumerate(["wall", "sky", "cup", "tree"])),
    )
    SegformerForSemanticSegmentation(config).save_pretrained(folder)
    SegformerImageProcessor(size={"height": 160, "width": 160}).save_pretrained(folder)
    return str(folder)
