from annotation.stages.base import Stage
from annotation.stages.clicks import ClicksStage
from annotation.stages.fine import FineStage
from annotation.stages.presence import PresenceStage

# In the order in which one feeds the next.
STAGES: dict[str, Stage] = {
    stage.name: stage for stage in (PresenceStage(), ClicksStage(), FineStage())
}
VOTED_STAGE_NAMES = [name for name, stage in STAGES.items() if stage.is_voted_on]
