"""The stages, by name. Whatever works for one stage works for any that is registered here."""

from django.db.models import Exists

from annotation.stages.audit import AuditStage
from annotation.stages.base import Stage
from annotation.stages.brush import BrushStage
from annotation.stages.clicks import ClicksStage
from annotation.stages.comparison import ComparisonStage
from annotation.stages.experiment import ExperimentStage
from annotation.stages.fine import FineStage
from annotation.stages.presence import PresenceStage
from annotation.stages.voted import VotedStage
from datasets.models import Project

STAGES: dict[str, Stage] = {}


def register(*stages: Stage) -> None:
    """In the order in which one feeds the next."""
    STAGES.update({stage.name: stage for stage in stages})


def voted_stages() -> dict[str, VotedStage]:
    return {name: stage for name, stage in STAGES.items() if isinstance(stage, VotedStage)}


def experiment_stages() -> dict[str, ExperimentStage]:
    return {name: stage for name, stage in STAGES.items() if isinstance(stage, ExperimentStage)}


def standard_stages() -> dict[str, Stage]:
    """Those that every study has."""
    return {name: stage for name, stage in STAGES.items() if not stage.is_on_request}


def stages_of(project: Project) -> list[Stage]:
    """The standard stages, and each other one once it has a question."""
    others = {
        name: Exists(project.questions.filter(stage=name))
        for name in STAGES.keys() - standard_stages().keys()
    }
    is_asked = Project.objects.filter(pk=project.pk).values(**others).get()
    return [stage for name, stage in STAGES.items() if is_asked.get(name, True)]


register(PresenceStage(), ClicksStage(), FineStage(), AuditStage(), BrushStage(), ComparisonStage())
