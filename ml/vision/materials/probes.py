"""Small classifiers of single points, on frozen features: an experiment in a few seconds each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ml.vision.bootstrap import Estimate
from ml.vision.examples import Example
from ml.vision.geometry import Grid
from ml.vision.materials.context.reader import Context, ContextReader
from ml.vision.materials.network import as_evidence
from ml.vision.materials.patches import sample_map
from ml.vision.materials.scoring import estimate_accuracies
from ml.vision.materials.trunk import Trunk
from ml.vision.materials.truth import UNKNOWN, Truth
from ml.vision.nets import hardware
from ml.vision.nets.training import balanced_chances

HIDDEN_LAYERS = 3

_POINTS_PER_MATERIAL = 48
_WIDTH = 128
_STEPS = 300
_BATCH_SIZE = 256
_LEARNING_RATE = 3e-3


@dataclass(frozen=True, eq=False)
class Points:
    """Labelled cells of the trunk. Each array has a row for each point, picture by picture."""

    features: Tensor
    classes: NDArray[np.intp]
    pictures: NDArray[np.intp]
    # From 0 to 1 across the picture.
    shares_xy: NDArray[np.float64]
    # How many labelled pixels, at full size, the point stands for.
    pixels: NDArray[np.float64]
    # One for each picture.
    contexts: list[Context]

    def places(self) -> Tensor:
        """Points x names, as probabilities."""
        return torch.stack([context.places for context in self.contexts]).exp()[self.pictures]

    def objects(self, coarsening: int = 1) -> Tensor:
        """Points x names, as probabilities, from maps shrunk by that factor."""
        found = []
        for index, context in enumerate(self.contexts):
            rows, columns = (-(-side // coarsening) for side in context.objects.shape[1:])
            shrunk = functional.adaptive_avg_pool2d(context.objects.exp(), (rows, columns))
            found.append(sample_map(shrunk, self.shares_xy[self.pictures == index]))
        return torch.cat(found)

    def accuracies(self, scores: Tensor, seed: int) -> tuple[Estimate, Estimate]:
        """Pixel and mean class accuracy, from points x classes."""
        right, labelled = np.zeros((2, len(self.contexts), scores.shape[1]))
        is_right = scores.argmax(dim=1).numpy() == self.classes
        np.add.at(labelled, (self.pictures, self.classes), self.pixels)
        np.add.at(right, (self.pictures, self.classes), self.pixels * is_right)
        return estimate_accuracies(right, labelled, seed)


def read_points(
    examples: Sequence[Example],
    trunk: Trunk,
    reader: ContextReader,
    *,
    working_side_px: int,
    seed: int,
    progress: Callable[[int], None],
) -> Points:
    """Raises ValueError if no outline covers a cell."""
    rng = np.random.default_rng(seed)
    features, columns, contexts = [], [], []
    for index, example in enumerate(examples):
        progress(index)
        width, height = example.picture.size_wh
        cells = trunk.features_of(trunk.read(example.picture, working_side_px))
        grid = Grid((0, 0, width, height), (cells.shape[2], cells.shape[1]))
        labels = Truth(example).labels_on(grid)
        for class_index in np.unique(labels[labels != UNKNOWN]).tolist():
            covered_yx = np.argwhere(labels == class_index)
            y, x = rng.permutation(covered_yx)[:_POINTS_PER_MATERIAL].T
            pixels = width * height * len(covered_yx) / labels.size / len(x)
            shares_xy = (np.column_stack([x, y]) + 0.5) / grid.size_wh
            features.append(cells[:, y, x].T.half())
            columns.append((*(np.full(len(x), n) for n in (class_index, index, pixels)), shares_xy))
        contexts.append(reader.read(example.picture))
    if not features:
        raise ValueError("The analyses need outlines both to learn from and to score against.")
    classes, pictures, areas, shares = map(np.concatenate, zip(*columns, strict=True))
    return Points(torch.cat(features), classes, pictures, shares, areas, contexts)


def probe(
    taught: Points,
    asked: Points,
    context: Callable[[Points], Tensor],
    *,
    entry: int = HIDDEN_LAYERS,
    class_count: int,
    seed: int,
) -> Tensor:
    """Learns from one set, with classes balanced, and gives the other's log-probabilities.

    `context` gives probabilities, which join the features after `entry` hidden layers.
    """
    device, rng = hardware.device(), np.random.default_rng(seed)
    torch.manual_seed(seed)
    features, evidence = taught.features.to(device), as_evidence(context(taught).log()).to(device)
    classes = torch.from_numpy(taught.classes).to(device)
    network = _Probe(features.shape[1], evidence.shape[1], entry, class_count).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for rows in rng.choice(len(classes), (_STEPS, _BATCH_SIZE), p=balanced_chances(taught.classes)):
        optimizer.zero_grad()
        loss = functional.cross_entropy(network(features[rows], evidence[rows]), classes[rows])
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
    with torch.inference_mode():
        evidence = as_evidence(context(asked).log()).to(device)
        logits: Tensor = network.eval()(asked.features.to(device), evidence)
        is_taught = classes.bincount(minlength=class_count) > 0
        return logits.masked_fill(~is_taught, -torch.inf).log_softmax(dim=1).cpu()


class _Probe(nn.Module):
    def __init__(self, width: int, context_width: int, entry: int, class_count: int) -> None:
        super().__init__()
        self.entry = entry
        widths = [width, *[_WIDTH] * HIDDEN_LAYERS]
        widths[entry] += context_width
        hidden = (
            nn.Sequential(nn.Linear(one, _WIDTH), nn.BatchNorm1d(_WIDTH), nn.ReLU())
            for one in widths[:-1]
        )
        self.layers = nn.ModuleList([*hidden, nn.Linear(widths[-1], class_count)])

    def forward(self, features: Tensor, evidence: Tensor) -> Tensor:
        values = features.float()
        for depth, layer in enumerate(self.layers):
            if depth == self.entry:
                values = torch.cat([values, evidence], dim=1)
            values = layer(functional.dropout(values, 0.2, self.training))
        return values
