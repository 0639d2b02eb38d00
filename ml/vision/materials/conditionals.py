"""How much an object or a place says about material (the paper's section 4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from ml.vision.materials.base import Table

_LISTED_CONTEXTS = 15
_LISTED_MATERIALS = 3


@dataclass(frozen=True, eq=False)
class Conditional:
    """p(material | context). A point counts towards each context by that context's probability."""

    # Contexts x materials, adding up to 1.
    joint: NDArray[np.float64]

    @classmethod
    def count(
        cls,
        probabilities: Tensor,
        classes: NDArray[np.intp],
        weights: NDArray[np.float64],
        class_count: int,
    ) -> "Conditional":
        joint = probabilities.numpy().T @ (np.eye(class_count)[classes] * weights[:, None])
        return cls(joint / joint.sum())

    @property
    def materials(self) -> NDArray[np.float64]:
        """Contexts x materials, each row adding up to 1, or to 0 for a context never seen."""
        return np.asarray(self.joint / self.joint.sum(axis=1, keepdims=True).clip(min=1e-30))

    @property
    def entropy_nats(self) -> float:
        """What is left unknown about the material, on average, once the context is known."""
        return float(self.joint.sum(axis=1) @ _entropy_nats(self.materials))

    def table(self, kind: str, names: Sequence[str], class_names: Sequence[str]) -> Table:
        shares, materials = self.joint.sum(axis=1), self.materials
        rows: list[list[str | float]] = [
            [
                names[index],
                round(100 * float(shares[index]), 1),
                _likeliest(materials[index], class_names),
                round(float(_entropy_nats(materials[index])), 2),
            ]
            for index in np.argsort(-shares)[:_LISTED_CONTEXTS]
        ]
        note = (
            f"The commonest {kind}s in the training outlines, as the context model predicts them"
            f"{', where the paper has true masks' if kind == 'object' else ''}: knowing the {kind} "
            f"leaves {self.entropy_nats:.2f} nats of entropy, against "
            f"{_entropy_nats(self.joint.sum(axis=0)):.2f} without it and "
            f"{np.log(len(class_names)):.2f} for equally likely materials."
        )
        columns = [
            kind.capitalize(),
            "Share of pixels (%)",
            "Likeliest materials",
            "Entropy (nats)",
        ]
        return Table(f"p(material | {kind})", note, columns, rows)


def _entropy_nats(distributions: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((distributions * np.log(1 / distributions.clip(min=1e-30))).sum(axis=-1))


def _likeliest(distribution: NDArray[np.float64], class_names: Sequence[str]) -> str:
    best = np.argsort(-distribution)[:_LISTED_MATERIALS]
    return ", ".join(f"{class_names[k]} {distribution[k]:.0%}" for k in best if distribution[k])
