"""Training, with the paper's class-balanced loss."""

from collections.abc import Sequence
from functools import partial

import torch
from torch.nn import functional

from ml.vision.examples import Example
from ml.vision.nets import hardware
from ml.vision.nets.training import Course, Run, Weights, fit, weights_of
from ml.vision.outlines.dextr.batches import Batch, make_batch
from ml.vision.outlines.dextr.cutouts import prepare_cutouts
from ml.vision.outlines.dextr.network import Network, build_network
from ml.vision.outlines.dextr.settings import Settings

_WEIGHT_DECAY = 0.05
# At the full rate, a small project undoes what the weights it starts from had learned.
_FINE_TUNING_RATE_SHARE = 1 / 6


def train(
    examples: Sequence[Example],
    *,
    class_count: int,
    settings: Settings,
    run: Run,
    start_from: Weights | None = None,
) -> Weights:
    """Learns from the instances that have a segmentation, whatever their class.

    Called again with the same arguments, it goes on from where it was stopped. Raises ValueError
    if there is no segmentation or `start_from` is of another backbone; WeightsUnavailable; and
    Diverged.
    """
    torch.manual_seed(run.seed)
    network = build_network(settings, start_from)
    cutouts = prepare_cutouts(examples, settings, run)
    rate = settings.learning_rate * (1 if start_from is None else _FINE_TUNING_RATE_SHARE)
    optimizer = torch.optim.AdamW(
        network.parameters(), rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    batches = partial(make_batch, cutouts, settings)
    fit(Course(network, optimizer, settings.steps, batches, partial(_loss, network)), run)
    return weights_of(network)


def _loss(network: Network, batch: Batch) -> torch.Tensor:
    logits = network(batch.crops.to(hardware.device()))
    truth = batch.masks.to(hardware.device()) / 255
    return _balanced_cross_entropy(logits, truth) + _soft_iou_loss(logits, truth)


def _balanced_cross_entropy(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Region and background weigh the same in a batch, however few pixels either has."""
    inside = -(truth * functional.logsigmoid(logits)).sum() / truth.sum().clamp(min=1)
    outside = -((1 - truth) * functional.logsigmoid(-logits)).sum() / (1 - truth).sum().clamp(min=1)
    return (inside + outside) / 2


def _soft_iou_loss(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Makes a thin region count as much as a full one (Rahman and Wang, 2016)."""
    found = logits.sigmoid()
    shared = (found * truth).sum(dim=(1, 2))
    either = (found + truth).sum(dim=(1, 2)) - shared
    return 1 - (shared / either.clamp(min=1)).mean()
