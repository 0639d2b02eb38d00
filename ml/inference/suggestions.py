"""Lets models fill in what model-made regions lack."""

from common.progress import PhasedProgress
from datasets.models import Project
from ml.kinds import MODEL_KINDS
from ml.training import versions, weights

SUGGESTERS = {name: kind for name, kind in MODEL_KINDS.items() if kind.suggests}


def suggest(project: Project, kind: str, progress: PhasedProgress) -> int:
    version = versions.require_version(project, kind)
    return MODEL_KINDS[kind].suggest(version, weights.load_model(version), progress)


def suggest_with_all(project: Project, progress: PhasedProgress) -> None:
    """With each such model that has been trained."""
    for kind in SUGGESTERS:
        if versions.current(project, kind):
            suggest(project, kind, progress)
