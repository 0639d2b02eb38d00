"""Paint marks on a region, such as the highlights on a glass, one at a time."""

from typing import Any

from annotation.experiments import brush_results
from annotation.experiments.responses import Responses
from annotation.experiments.strokes import clean_marks
from annotation.models import Trial
from annotation.stages.base import Reply
from annotation.stages.experiment import ExperimentStage
from datasets.exporters.base import Destination, Table
from datasets.study.rules import UntestedRules


class BrushStage(ExperimentStage):
    name = "brush"
    title = "Brush"
    pitch = "Paint over details in a marked part of an image, with a brush."
    purpose = "Workers paint marks, such as highlights. You get their agreement and the masks."
    usual_prompt = "Paint every highlight on this {label}"
    usual_workers = 4
    assumed_seconds = 25.0
    asking = UntestedRules(page_size=5, min_seconds=2)

    def show_trial(self, trial: Trial) -> dict[str, Any]:
        return {"box": trial.box_xyxy}

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        marks = clean_marks(content.get("marks"), item["box"])
        return Reply({"marks": marks}, "marked" if marks else "none")

    def describe(self, content: dict[str, Any]) -> str:
        count = len(content["marks"])
        return f"painted {count} mark{'s' * (count != 1)}"

    def analyse(self, responses: Responses) -> list[brush_results.GroupResult]:
        return brush_results.analyse(responses)

    def tables(self, responses: Responses) -> list[Table]:
        return brush_results.tables(responses)

    def write_files(self, responses: Responses, destination: Destination) -> None:
        brush_results.write_masks(responses, destination)
