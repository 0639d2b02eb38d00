"""A version's weights, between storage and a worker's memory. These calls load torch."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from common.errors import Refusal
from common.progress import PhasedProgress
from datasets.images.files import local_copy, store_file
from ml.data.loaded import Loaded
from ml.kinds import MODEL_KINDS
from ml.models import ModelVersion


def store_weights(version: ModelVersion, weights: dict[str, Any]) -> None:
    from safetensors.torch import save_file

    with tempfile.TemporaryDirectory() as folder:
        save_file(weights, Path(folder) / "weights")
        store_file(Path(folder) / "weights", version.weights_name)


def read_weights(version: ModelVersion) -> dict[str, Any]:
    from safetensors.torch import load

    try:
        with local_copy(version.weights_name) as path:
            return load(path.read_bytes())
    except FileNotFoundError:
        raise Refusal(f"The weights of {version} are missing from storage. Train again.") from None


def load_model(version: ModelVersion) -> Any:
    """Whatever its method's `load` gives. Each worker loads it once."""
    return _load(str(version.key))


def loaded(version: ModelVersion, progress: PhasedProgress) -> Loaded[Any]:
    return Loaded(version, load_model(version), progress)


def unload_models() -> None:
    _load.cache_clear()


# Enough to compare two versions, with an outliner beside them.
@lru_cache(maxsize=3)
def _load(key: str) -> Any:
    version = ModelVersion.objects.get(key=key)
    kind = MODEL_KINDS[version.kind]
    module = kind.module(version.method)
    settings = module.Settings.model_validate(version.settings)
    return module.load(
        read_weights(version),
        class_count=len(version.class_ids),
        settings=settings,
        **kind.resources(),
    )
