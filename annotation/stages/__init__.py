from django.db.models import Exists

from annotation.stages.audit import AuditStage
from annotation.stages.base import LabellingStage, Stage
from annotation.stages.brush import BrushStage
from annotation.stages.clicks import ClicksStage
from annotation.stages.comparison import ComparisonStage
from annotation.stages.experiment import ExperimentStage
from annotation.stages.fine import FineStage
from annotation.stages.presence import PresenceStage
from datasets.models import Project

# In the order in which one feeds the next.
STAGES: dict[str, Stage] = {
    stage.name: stage
    for stage in (
        PresenceStage(),
        ClicksStage(),
        FineStage(),
        AuditStage(),
        BrushStage(),
        ComparisonStage(),
    )
}
LABELLING_STAGES = {name: s for name, s in STAGES.items() if isinstance(s, LabellingStage)}
EXPERIMENT_STAGES = {name: s for name, s in STAGES.items() if isinstance(s, ExperimentStage)}
VOTED_STAGE_NAMES = [name for name, stage in LABELLING_STAGES.items() if stage.is_voted_on]


def stages_of(project: Project) -> list[Stage]:
    """The labelling stages, and each other one once it has a question."""
    others = {
        name: Exists(project.questions.filter(stage=name))
        for name in STAGES.keys() - LABELLING_STAGES.keys()
    }
    is_asked = Project.objects.filter(pk=project.pk).values(**others).get()
    return [stage for name, stage in STAGES.items() if is_asked.get(name, True)]
