"""Training batches: cutouts turned, recoloured and clicked on as a worker might."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from ml.vision.outlines.dextr.crops import Crop
from ml.vision.outlines.dextr.cutouts import Cutout
from ml.vision.outlines.dextr.settings import Settings

_TURNED_SHARE = 0.25
_ROTATED_SHARE = 0.3
_MAX_ROTATION_DEGREES = 20
_CLICKLESS_SHARE = 0.08
_CARELESS_SHARE = 0.5
# Shares of the box's side: how far short of the extreme a click may aim, and how far it may miss.
_AIM_SLACK_SHARE = 0.01
_MAX_JITTER_SHARE = 0.04


class Batch(NamedTuple):
    crops: torch.Tensor  # N x side x side x 4, bytes
    masks: torch.Tensor  # N x side x side, from 0 to 255


def make_batch(cutouts: Sequence[Cutout], settings: Settings, rng: np.random.Generator) -> Batch:
    trust = np.array([cutout.trust for cutout in cutouts])
    drawn = rng.choice(len(cutouts), settings.batch_size, p=trust / trust.sum())
    samples = [_sample(cutouts[index], settings.input_side_px, rng) for index in drawn]
    return Batch(*(torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True)))


def _sample(
    cutout: Cutout, side_px: int, rng: np.random.Generator
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    rgb, mask = cutout.read()
    layers = _reorient(np.dstack([_recolour(rgb, rng), mask]), rng)
    rgb, mask = layers[..., :3], layers[..., 3]
    clicks_xy = _click(mask > 0, rng)
    crop = Crop([clicks_xy.min(axis=0), clicks_xy.max(axis=0)], side_px)
    is_clickless = rng.random() < _CLICKLESS_SHARE
    return crop.network_input(rgb, None if is_clickless else clicks_xy), crop.of(mask)


def _recolour(rgb: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Another saturation, brightness and colour cast, as varnish and lighting give."""
    saturation = rng.uniform(0.6, 1.4)
    gains = rng.uniform(0.7, 1.3) * rng.uniform(0.9, 1.1, (3, 1))
    mixing = gains * (saturation * np.eye(3) + (1 - saturation) / 3)
    return np.asarray(cv2.transform(rgb, mixing), np.uint8)


def _reorient(layers: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    if rng.random() < 0.5:
        layers = layers[:, ::-1]
    if rng.random() < _TURNED_SHARE:
        layers = np.rot90(layers, int(rng.integers(1, 4)))
    if rng.random() < _ROTATED_SHARE:
        # Room for the corners, so that no part of the region is rotated out of sight.
        room_px = max(layers.shape) // 4
        layers = np.pad(layers, ((room_px, room_px), (room_px, room_px), (0, 0)))
        height, width = layers.shape[:2]
        degrees = rng.uniform(-_MAX_ROTATION_DEGREES, _MAX_ROTATION_DEGREES)
        rotation = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        layers = np.asarray(cv2.warpAffine(layers, rotation, (width, height)), np.uint8)
    return layers


def _click(mask: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.float64]:
    """Four clicks: on the middle of each extreme, or carelessly, anywhere near it."""
    is_careless = rng.random() < _CARELESS_SHARE
    interior = cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)
    edge_xy = np.argwhere(mask > interior)[:, ::-1]
    near, far = edge_xy.min(axis=0), edge_xy.max(axis=0)
    slack_xy = _AIM_SLACK_SHARE * (far - near) * is_careless
    clicks_xy = np.empty((4, 2))
    for side, (extreme, axis) in enumerate([(near, 0), (near, 1), (far, 0), (far, 1)]):
        tied = edge_xy[np.abs(edge_xy[:, axis] - extreme[axis]) <= slack_xy[axis]]
        clicks_xy[side] = tied[rng.integers(len(tied)) if is_careless else len(tied) // 2] + 0.5
        # The box's side is the outer edge of the extreme pixel.
        clicks_xy[side, axis] = extreme[axis] + (extreme is far)
    if is_careless:
        clicks_xy += rng.normal(0, rng.uniform(0, _MAX_JITTER_SHARE), (4, 2)) * (far - near)
    return clicks_xy
