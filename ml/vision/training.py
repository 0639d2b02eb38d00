"""The one training loop: background batches, mixed precision, checkpoints and an exact resume."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

import numpy as np
import torch

from ml.vision import hardware

Batch = TypeVar("Batch")
Weights: TypeAlias = dict[str, torch.Tensor]

WARM_UP_SHARE = 0.05
MAX_GRADIENT_NORM = 10.0


class Diverged(Exception):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Run:
    """What a training run needs from its caller. Either callback may raise to stop the run."""

    seed: int
    # Kept through a kill, for the checkpoint and for anything that was slow to compute.
    folder: Path
    # (phase, done, total), such as ("Reading images", 3, 200).
    progress: Callable[[str, int, int], None] = field(default=lambda phase, done, total: None)
    # The loss of every step so far.
    on_checkpoint: Callable[[list[float]], None] = field(default=lambda losses: None)
    checkpoint_seconds: float = 30


@dataclass(frozen=True)
class Course(Generic[Batch]):
    """A network, already on the device, and how it is taught."""

    network: torch.nn.Module
    optimizer: torch.optim.Optimizer
    steps: int
    # Runs in background threads, and takes all its chance from the generator.
    make_batch: Callable[[np.random.Generator], Batch]
    # Runs under mixed precision, and moves the batch to the device itself.
    loss: Callable[[Batch], torch.Tensor]


def fit(course: Course[Batch], run: Run) -> None:
    """Warm up, then decay by a cosine. Goes on from the run's checkpoint if there is one."""
    optimizer, checkpoint = course.optimizer, run.folder / "checkpoint.pt"
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    trained = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    scaler = torch.amp.GradScaler(enabled=hardware.low_precision() == torch.float16)
    losses = _resume(course, checkpoint) if checkpoint.exists() else []
    saved_at = time.monotonic()

    course.network.train()
    for step, batch in _batches(course, run.seed, first_step=len(losses)):
        run.progress("Training", step, course.steps)
        torch.manual_seed(hash((run.seed, step)))
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * _rate_share(step, course.steps)
        with hardware.mixed_precision():
            loss = course.loss(batch)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise Diverged(f"The loss became {losses[-1]} at step {step + 1}.")
        optimizer.zero_grad()
        torch.autograd.backward(scaler.scale(loss))
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(trained, MAX_GRADIENT_NORM)
        scaler.step(optimizer)
        scaler.update()
        if len(losses) == course.steps or time.monotonic() - saved_at > run.checkpoint_seconds:
            _save(course, losses, checkpoint)
            run.on_checkpoint(losses)
            saved_at = time.monotonic()
    course.network.eval()


def _rate_share(step: int, steps: int) -> float:
    warmth = min(1, (step + 1) / (WARM_UP_SHARE * steps))
    return warmth * (1 + math.cos(math.pi * step / steps)) / 2


def _batches(course: Course[Batch], seed: int, *, first_step: int) -> Iterator[tuple[int, Batch]]:
    """Each follows from the seed and its step alone. Threads, as a Celery worker cannot fork."""
    threads = 8 if hardware.has_gpu() else 1
    with ThreadPoolExecutor(threads) as pool:
        futures = (
            pool.submit(course.make_batch, np.random.default_rng([seed, step]))
            for step in range(first_step, course.steps)
        )
        ahead = deque(islice(futures, 2 * threads))
        for step in range(first_step, course.steps):
            ahead.extend(islice(futures, 1))
            yield step, ahead.popleft().result()


def _save(course: Course[Batch], losses: list[float], checkpoint: Path) -> None:
    state = {"network": course.network.state_dict(), "optimizer": course.optimizer.state_dict()}
    unfinished = checkpoint.with_suffix(".part")
    torch.save(state | {"losses": losses}, unfinished)
    unfinished.replace(checkpoint)


def _resume(course: Course[Batch], checkpoint: Path) -> list[float]:
    state = torch.load(checkpoint, map_location=hardware.device(), weights_only=True)
    course.network.load_state_dict(state["network"])
    course.optimizer.load_state_dict(state["optimizer"])
    return list(state["losses"])
