"""Tiny networks that weigh cues, such as SAM's scores and the distance to a click.

They see no pixels, only those cues, so they carry over to any kind of picture. Their weights are
in heads.json, which `benchmarks.outline_heads` fits.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FILE = Path(__file__).with_name("heads.json")

Scores: TypeAlias = NDArray[np.float32]
# Each is a number, or an array that broadcasts to the grid. All lie roughly between -1 and 1.
Cues: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Head:
    cue_names: list[str]
    # Each is (inputs + 1) x outputs, with the bias last.
    layers: list[Scores]

    def __call__(self, cues: Cues) -> Scores:
        """Log-odds, in the shape that the cues broadcast to."""
        stacked = np.array(np.broadcast_arrays(*(cues[n] for n in self.cue_names)), np.float32)
        values = stacked.reshape(len(stacked), -1)
        for depth, layer in enumerate(self.layers):
            values = layer[:-1].T @ (np.maximum(values, 0) if depth else values) + layer[-1:].T
        return values.reshape(stacked.shape[1:])


@cache
def fitted() -> dict[str, Head]:
    return {
        name: Head(head["cues"], [np.array(layer, np.float32) for layer in head["layers"]])
        for name, head in json.loads(FILE.read_text()).items()
    }


def chance(log_odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
