"""Dawid-Skene beside crowd-kit's, on as many synthetic votes as the paper's study bought.

    python -m benchmarks.dawid_skene_speed [--seeds N]

It needs only NumPy and crowd-kit, which is best kept in an environment of its own.
"""

import argparse
import importlib
import sys
import time
import warnings

import numpy as np
from numpy.typing import NDArray

from annotation.consensus.dawid_skene import dawid_skene

ITEMS, VOTES_PER_ITEM, WORKERS = 320_000, 5, 4_000
YES_SHARE = 0.3
INSTALL = """crowd-kit is not installed. From the repository's root:
    python -m venv ../crowd-kit && ../crowd-kit/bin/pip install crowd-kit==1.4.2
    ../crowd-kit/bin/python -m benchmarks.dawid_skene_speed"""


def synthetic_votes(seed: int) -> tuple[NDArray[np.int64], ...]:
    """Items, workers, labels and the truth. Workers are 80% right on average, and biased."""
    chance = np.random.default_rng(seed)
    truth = (chance.random(ITEMS) < YES_SHARE).astype(np.int64)
    items = np.repeat(np.arange(ITEMS), VOTES_PER_ITEM)
    # Steps that add up to less than one lap, so that nobody votes twice on an item.
    steps = chance.integers(1, WORKERS // VOTES_PER_ITEM, (ITEMS, VOTES_PER_ITEM))
    workers = (chance.integers(WORKERS, size=(ITEMS, 1)) + steps.cumsum(axis=1)).ravel() % WORKERS
    accuracy_by_class = chance.beta(8, 2, (WORKERS, 2))
    right = chance.random(len(items)) < accuracy_by_class[workers, truth[items]]
    return items, workers, np.where(right, truth[items], 1 - truth[items]), truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    try:
        aggregation, pandas = map(importlib.import_module, ["crowdkit.aggregation", "pandas"])
    except ImportError:
        sys.exit(INSTALL)
    warnings.filterwarnings("ignore", module="crowdkit")

    print("seed  CPU s: ours  crowd-kit  ratio  right %: ours  crowd-kit")
    rows = []
    for seed in range(seeds):
        items, workers, labels, truth = synthetic_votes(seed)
        frame = pandas.DataFrame({"task": items, "worker": workers, "label": labels})
        start = time.process_time()
        ours = dawid_skene(items, workers, labels).labels
        middle = time.process_time()
        theirs = aggregation.DawidSkene(n_iter=100).fit_predict(frame)
        seconds = [middle - start, time.process_time() - middle]
        right = [100 * np.mean(found == truth) for found in (ours, theirs.sort_index().to_numpy())]
        rows.append([*seconds, seconds[1] / seconds[0], *right])
        print_row(str(seed), rows[-1])
    print_row("mean", np.mean(rows, axis=0).tolist())


def print_row(name: str, figures: list[float]) -> None:
    print("{:4} {:12.2f} {:10.2f} {:6.1f} {:14.2f} {:10.2f}".format(name, *figures), flush=True)


if __name__ == "__main__":
    main()
