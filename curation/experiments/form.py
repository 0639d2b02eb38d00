"""The curator's choices for a new experiment."""

from typing import Any

from django import forms

from annotation.models import Experiment
from annotation.stages.experiment import ExperimentStage
from curation.experiments.preparing import MAX_TRIALS
from datasets.models import Project

USUAL_TRIALS = 100


class ExperimentForm(forms.Form):
    title = forms.CharField(max_length=80, help_text="For your own records.")
    prompt = forms.CharField(
        max_length=300,
        label="What workers are asked",
        help_text="{label} stands for the region's fine label, or else its material.",
    )
    most = forms.IntegerField(
        min_value=1, max_value=MAX_TRIALS, label="Regions", help_text="At most, drawn at random."
    )
    workers = forms.IntegerField(min_value=1, max_value=100, label="Workers for each region")

    def __init__(
        self, stage: ExperimentStage, conditions: dict[str, str], region_count: int, data: Any
    ) -> None:
        usual = {"prompt": stage.usual_prompt, "workers": stage.usual_workers}
        super().__init__(
            data, initial=usual | {"most": min(region_count, USUAL_TRIALS)}, label_suffix=""
        )
        self.stage, self.names = stage, conditions
        for at in range(stage.stimulus_count):
            self.fields[f"picture_{at + 1}"] = forms.ChoiceField(
                choices=conditions.items(), initial=list(conditions)[at % len(conditions)]
            )

    def clean(self) -> None:
        if not self.errors and len(set(self.conditions)) < len(self.conditions):
            raise forms.ValidationError("Choose pictures that differ.")

    @property
    def conditions(self) -> list[str]:
        return [self.cleaned_data[f"picture_{at + 1}"] for at in range(self.stage.stimulus_count)]

    def experiment(self, project: Project, selection: str) -> Experiment:
        """Not saved."""
        return Experiment(
            project=project,
            stage=self.stage.name,
            selection=selection,
            conditions=[self.names[key] for key in self.conditions],
            **{name: self.cleaned_data[name] for name in ("title", "prompt", "workers")},
        )
