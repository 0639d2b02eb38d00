"""Choose between two pictures of one region. A worker is never told which condition is which."""

import random
from typing import Any

from annotation.experiments import preferences
from annotation.experiments.responses import Responses
from annotation.models import Trial
from annotation.stages.base import Reply
from annotation.stages.experiment import ExperimentStage
from datasets import geometry
from datasets.exporters.base import Table
from datasets.study.rules import UntestedRules

SIDES = ("left", "right")
MAX_SECONDS = 10**7


class ComparisonStage(ExperimentStage):
    name = "comparison"
    title = "Comparison"
    pitch = "Look at two pictures, and choose the one that fits a question better."
    purpose = "Workers choose between two pictures of a region, such as two models' cues."
    usual_prompt = "Which picture looks more like {label}?"
    usual_workers = 10
    assumed_seconds = 3.0
    asking = UntestedRules(page_size=20, min_seconds=preferences.LEAST_MEAN_SECONDS)
    stimulus_count = 2

    def show_trial(self, trial: Trial) -> dict[str, Any]:
        return dict(zip(SIDES, random.sample(trial.stimuli, 2), strict=True))

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        if (side := content.get("side")) not in SIDES:
            raise ValueError("side must be 'left' or 'right'")
        [seconds] = geometry.numbers([content.get("response_seconds")], 1, "response_seconds")
        if not 0 <= seconds <= MAX_SECONDS:
            raise ValueError(f"response_seconds must be from 0 to {MAX_SECONDS}")
        answer = {"side": side, "stimulus": item[side], "response_seconds": round(seconds, 3)}
        return Reply(answer, item[side])

    def describe(self, content: dict[str, Any]) -> str:
        return f"chose the {content['side']} in {content['response_seconds']:.1f} s"

    def analyse(self, responses: Responses) -> preferences.Preferences:
        return preferences.analyse(responses)

    def tables(self, responses: Responses) -> list[Table]:
        return preferences.tables(responses)
