"""A stage that collects answers to an experiment's trials, and analyses them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max, prefetch_related_objects

from annotation.consensus.rules import Collect
from annotation.experiments.responses import Responses
from annotation.models import Question, Trial
from annotation.stages.base import Content, Item, Stage, Subject, Truth, base_item
from datasets.exporters.base import Destination, Table
from datasets.models import Project, Review
from datasets.study.rules import Rules, StageRules
from datasets.study.taxonomy import Study


def untested(*, page_size: int, min_seconds: float) -> StageRules:
    """Anyone may start, and stays for as long as they get enough of the catch trials right."""
    return StageRules(
        page_size=page_size,
        min_seconds=min_seconds,
        needs_qualification=False,
        test_size=10,
        min_accuracy=0.7,
    )


class ExperimentStage(Stage):
    """Its results are shown by templates/curation/experiments/<name>.html.

    Its gold is a catch trial: a curator's own answer to one that nobody could get wrong.
    """

    asks_about_regions = True
    is_on_request = True
    sets_labels = False
    # For the curator who sets it up.
    purpose: str
    usual_prompt: str
    usual_workers: int
    # How many pictures are made for each trial.
    stimulus_count = 0

    @abstractmethod
    def show_trial(self, trial: Trial) -> Item:
        """What its page needs beside the image and the prompt."""

    @abstractmethod
    def analyse(self, responses: Responses) -> Any:
        """The `results` of its template."""

    @abstractmethod
    def tables(self, responses: Responses) -> list[Table]:
        """Their rows should be generators, since only one may be wanted."""

    def write_files(self, responses: Responses, destination: Destination) -> None:
        """Whatever belongs beside the tables in a download."""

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

    def show(self, questions: Sequence[Question], rules: Rules) -> list[Item]:
        prefetch_related_objects(list(questions), "trial__experiment")
        return [
            base_item(q) | {"prompt": q.trial.prompt} | self.show_trial(q.trial)
            for q in questions
            if q.trial
        ]

    def write_labels(self, questions: Sequence[Question]) -> None:
        """There are none: results are worked out from the answers."""

    def settle(self, question: Question, content: Content, curator: User) -> None:
        """Nor has a curator any to set."""

    def truth(self, question: Question, vouched: Content) -> Truth | None:
        return Truth(vouched)
