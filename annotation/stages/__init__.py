from annotation.stages.audit import AuditStage
from annotation.stages.base import LabellingStage, Stage
from annotation.stages.clicks import ClicksStage
from annotation.stages.fine import FineStage
from annotation.stages.presence import PresenceStage
from datasets.models import Project

# In the order in which one feeds the next.
STAGES: dict[str, Stage] = {
    stage.name: stage for stage in (PresenceStage(), ClicksStage(), FineStage(), AuditStage())
}
LABELLING_STAGES = {name: s for name, s in STAGES.items() if isinstance(s, LabellingStage)}
VOTED_STAGE_NAMES = [name for name, stage in LABELLING_STAGES.items() if stage.is_voted_on]


def stages_of(project: Project) -> list[Stage]:
    """The labelling stages, and each other one once it has a question."""
    return [
        stage
        for name, stage in STAGES.items()
        if name in LABELLING_STAGES or project.questions.filter(stage=name).exists()
    ]
