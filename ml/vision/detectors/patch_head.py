"""A small head that reads two things from a patch: its class, and which patches share its region.

The second, its affinity, is a mask grown from a seed patch, as in Fathi et al. (2017), "Semantic
instance segmentation via deep metric learning". It is the same for all classes, so few labels
teach it, and it parts neighbours of one class that a map of classes would join.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.vision.detectors.evidence import partial_label_loss
from ml.vision.detectors.patch_targets import NO_REGION, PatchTargets

HIDDEN_WIDTH = 256
EMBEDDING_WIDTH = 64
SEEDS_PER_PICTURE = 24
# A region's share of the seeds grows with its area to this power, so that small ones get some.
SEED_AREA_POWER = 0.3
# Unlabelled area is the weakest evidence, and there is a great deal of it.
UNLABELLED_WEIGHT = 0.3


class PatchHead(nn.Module):
    """Features are B x patches x width, the patches of a square row by row."""

    def __init__(self, feature_width: int, class_count: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(feature_width, HIDDEN_WIDTH), nn.GELU())
        # The last class is "none of them".
        self.classify = nn.Linear(HIDDEN_WIDTH, class_count + 1)
        self.embed = nn.Linear(HIDDEN_WIDTH, EMBEDDING_WIDTH)
        # A seed's bias, and how fast its affinity fades along x and along y.
        self.reach = nn.Linear(HIDDEN_WIDTH, 3)
        self.gains = nn.Parameter(torch.ones(2))

    def forward(self, features: Tensor, seeds: Tensor, likeness: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of class (B x patches x classes + 1) and of affinity (B x seeds x patches).

        `seeds` are patch indices, B x seeds; `likeness` is their `cosines` in `features`.
        """
        hidden = self.trunk(features)
        reach = self.reach(hidden.take_along_dim(seeds[..., None], dim=1)).float()
        side = math.isqrt(features.shape[1])
        steps = torch.arange(side, device=seeds.device)
        across = (seeds[..., None] % side - steps).abs() * reach[..., 1:2].exp()
        down = (seeds[..., None] // side - steps).abs() * reach[..., 2:3].exp()
        distance = (down[..., :, None] + across[..., None, :]).flatten(-2) / side
        # The constants make the untrained affinity a fair guess: patches that are alike and near.
        affinity = (
            5 * self.gains[0] * (cosines(self.embed(hidden), seeds) - 0.7)
            + 8 * self.gains[1] * (likeness - 0.5)
            - 6 * distance
            + (1 + reach[..., :1])
        )
        return self.classify(hidden).float(), affinity


def cosines(vectors: Tensor, seeds: Tensor) -> Tensor:
    """Between each seed's vector and every patch's: B x seeds x patches."""
    directions = functional.normalize(vectors, dim=-1)
    return (directions.take_along_dim(seeds[..., None], dim=1) @ directions.mT).float()


def draw_seeds(owners: Tensor) -> Tensor:
    """B x seeds, within regions wherever a picture has any."""
    regions = owners - NO_REGION
    areas = torch.zeros(len(owners), int(regions.max()) + 1, device=owners.device)
    areas.scatter_add_(1, regions, torch.ones_like(regions, dtype=areas.dtype))
    chances = areas.gather(1, regions) ** (SEED_AREA_POWER - 1)
    chances.masked_fill_(owners == NO_REGION, 1e-9)
    return torch.multinomial(chances, SEEDS_PER_PICTURE, replacement=True)


def class_losses(logits: Tensor, targets: PatchTargets, class_weights: Tensor) -> Tensor:
    """One for each picture."""
    labelled = -(logits.log_softmax(-1)[..., :-1] * targets.cover * class_weights).sum(-1)
    unlabelled = partial_label_loss(logits, targets.is_possible[:, None]) * targets.is_unlabelled
    return (labelled + UNLABELLED_WEIGHT * unlabelled).mean(-1)


def affinity_losses(logits: Tensor, seeds: Tensor, owners: Tensor) -> Tensor:
    """One for each picture: cross-entropy, and the Dice loss of Milletari et al. (2016), "V-Net".

    Votes play no part: whatever an unlabelled patch is, it is not in the seed's region.
    """
    seed_owners = owners.gather(1, seeds)
    truth, guess = (seed_owners[..., None] == owners[:, None]).float(), logits.sigmoid()
    dice = 1 - 2 * (guess * truth).sum(-1) / (guess.square() + truth).sum(-1)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(-1)
    losses: Tensor = (dice + 2 * entropy) * (seed_owners != NO_REGION)
    return losses.mean(-1)
