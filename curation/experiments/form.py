"""The curator's choices for a new experiment, on the page, through the API or by command."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User

from annotation.models import Experiment
from annotation.stages import experiment_stages
from annotation.stages.experiment import ExperimentStage
from common.errors import Refusal
from curation.experiments import preparing
from curation.experiments.conditions import conditions_for
from curation.filters.bar import query_of
from curation.filters.explorer import Filters
from curation.filters.selecting import select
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
        min_value=1,
        max_value=preparing.MAX_TRIALS,
        label="Regions",
        help_text="At most, drawn at random.",
    )
    workers = forms.IntegerField(min_value=1, max_value=100, label="Workers for each region")

    def __init__(
        self, project: Project, stage: ExperimentStage, filters: Filters, user: User, data: Any
    ) -> None:
        self.stage, self.names = stage, conditions_for(user)
        self.selection, self.subset = query_of(filters), select(project, filters)
        self.region_count = self.subset.regions().count()
        most = min(self.region_count, USUAL_TRIALS) or 1
        usual = {"prompt": stage.usual_prompt, "workers": stage.usual_workers, "most": most}
        super().__init__(data, initial=usual, label_suffix="")
        for at in range(stage.stimulus_count):
            self.initial[f"picture_{at + 1}"] = list(self.names)[at % len(self.names)]
            self.fields[f"picture_{at + 1}"] = forms.ChoiceField(choices=self.names.items())

    def clean(self) -> None:
        if not self.errors and len(set(self.conditions)) < len(self.conditions):
            raise forms.ValidationError("Choose pictures that differ.")

    @property
    def conditions(self) -> list[str]:
        return [self.cleaned_data[f"picture_{at + 1}"] for at in range(self.stage.stimulus_count)]

    def start(self) -> Experiment:
        made = Experiment(
            project=self.subset.project,
            stage=self.stage.name,
            selection=self.selection,
            conditions=[self.names[key] for key in self.conditions],
            **{name: self.cleaned_data[name] for name in ("title", "prompt", "workers")},
        )
        most = self.cleaned_data["most"]
        preparing.start(made, self.subset, most=most, conditions=self.conditions)
        return made


def start_experiment(
    project: Project,
    user: User,
    *,
    stage: str,
    filters: Filters,
    pictures: Sequence[str] = (),
    **choices: Any,
) -> Experiment:
    """With no page. What is not given is as the page would suggest."""
    stages = experiment_stages()
    if stage not in stages:
        raise Refusal(f"There is no experiment “{stage[:50]}”. There are: {', '.join(stages)}.")
    form = ExperimentForm(project, stages[stage], filters, user, {})
    if pictures and len(pictures) != form.stage.stimulus_count:
        raise Refusal(f"A {stage} experiment takes {form.stage.stimulus_count} pictures.")
    if unknown := set(pictures) - form.names.keys():
        known = "; ".join(f"{key} ({name})" for key, name in form.names.items())
        raise Refusal(f"There is no picture “{min(unknown)[:50]}”. There are: {known}.")
    form.data = {
        **form.initial,
        **{name: value for name, value in choices.items() if value is not None},
        **{f"picture_{number}": key for number, key in enumerate(pictures, start=1)},
    }
    for name, problems in form.errors.items():
        raise Refusal(f"{name}: {problems[0]}" if name in form.fields else str(problems[0]))
    return form.start()
