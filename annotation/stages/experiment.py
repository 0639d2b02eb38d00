"""A stage that collects answers to an experiment's trials, and analyses them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Max, prefetch_related_objects

from annotation.consensus.rules import Collect
from annotation.experiments.responses import Responses
from annotation.models import Question, Trial
from annotation.stages.base import Stage, Subject, base_item
from datasets.exporters.base import Destination, Table
from datasets.models import Project, Review
from datasets.study.rules import Rules, UntestedRules
from datasets.study.taxonomy import Study


class ExperimentStage(Stage):
    """Its results are shown by templates/curation/experiments/<name>.html."""

    is_voted_on = False
    # For the curator who sets it up.
    purpose: str
    usual_prompt: str
    usual_workers: int
    asking: UntestedRules
    # How many pictures are made for each trial.
    stimulus_count = 0

    @abstractmethod
    def show_trial(self, trial: Trial) -> dict[str, Any]:
        """What its page needs beside the image and the prompt."""

    @abstractmethod
    def analyse(self, responses: Responses) -> Any:
        """The `results` of its template."""

    @abstractmethod
    def tables(self, responses: Responses) -> list[Table]:
        """Their rows should be generators, since only one may be wanted."""

    def write_files(self, responses: Responses, destination: Destination) -> None:
        """Whatever belongs beside the tables in a download."""

    def rules_in(self, rules: Rules) -> UntestedRules:
        return self.asking

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        """Also about a model's region that has since been replaced: the trial has its own box."""
        trials = Trial.objects.filter(
            region__image__in=image_ids, experiment__stage=self.name, experiment__is_on=True
        ).exclude(region__review=Review.REJECTED)
        for trial in trials.select_related("region", "experiment").order_by("id"):
            region, rule = trial.region, Collect(trial.experiment.workers)
            yield Subject(
                region.image_id,
                region.material_id,
                rule,
                region.pk,
                batch=trial.experiment_id,
                trial_id=trial.pk,
            )

    def workers_needed(self, project: Project) -> int:
        running = project.experiments.filter(stage=self.name, is_on=True)
        return int(running.aggregate(most=Max("workers", default=1))["most"])

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        prefetch_related_objects(list(questions), "trial__experiment")
        return [
            base_item(q) | {"prompt": q.trial.prompt} | self.show_trial(q.trial)
            for q in questions
            if q.trial
        ]

    def write_labels(self, questions: Sequence[Question]) -> None:
        """There are none: results are worked out from the answers."""
