"""The kinds of model. More can be registered, so read them at each use, never at import."""

from django.dispatch import Signal

from common.errors import Refusal
from ml.actions.base import Action
from ml.kinds.base import ModelKind
from ml.kinds.detector import DetectorKind
from ml.kinds.dextr import DextrKind
from ml.kinds.fine import FineKind
from ml.kinds.materials import MaterialsKind

MODEL_KINDS: dict[str, ModelKind] = {}
# With `kind`.
registering = Signal()


def register(kind: ModelKind) -> None:
    """Call it in every process: here, or from an app's `ready`."""
    registering.send(ModelKind, kind=kind)
    MODEL_KINDS[kind.name] = kind


register(DetectorKind())
register(MaterialsKind())
register(DextrKind())
register(FineKind())


def kinds_offering(name: str) -> dict[str, Action]:
    """The actions of that name, by kind."""
    return {k.name: one for k in MODEL_KINDS.values() for one in k.actions if one.name == name}


def find_action(name: str, kind: str | None) -> tuple[str, Action]:
    """With its kind, which is by default the first that offers it."""
    offered = kinds_offering(name)
    if (kind := kind or next(iter(offered), "")) not in offered:
        raise Refusal(f"Choose a model that can {name}.")
    return kind, offered[kind]


def classifiers() -> list[str]:
    return [kind.name for kind in MODEL_KINDS.values() if kind.is_classifier]
