"""Opens an experiment's trials to workers, and stops or resumes it."""

from collections.abc import Sequence

from django.db import transaction

from annotation.models import Experiment, Trial
from datasets import changes
from datasets.models import Image, Region


def new_trial(experiment: Experiment, region: Region, stimuli: Sequence[str] = ()) -> Trial:
    """Not saved."""
    label = region.fine_label if region.has_trusted_fine_label else region.material
    return Trial(
        experiment=experiment,
        region=region,
        box_xyxy=list(region.box_xyxy),
        label=str(label),
        stimuli=list(stimuli),
    )


@transaction.atomic
def open_trials(experiment: Experiment, trials: Sequence[Trial]) -> None:
    """Safe to repeat. A model's region may have been removed since it was chosen."""
    changes.lock_project(experiment.project)
    still_here = Region.objects.only("id").in_bulk([trial.region_id for trial in trials])
    wanted = [trial for trial in trials if trial.region_id in still_here]
    Trial.objects.bulk_create(wanted, ignore_conflicts=True)
    _plan_again(experiment)


@transaction.atomic
def switch(experiment: Experiment, *, is_on: bool) -> None:
    """Stopping cancels its open questions, and keeps its answers."""
    changes.lock_project(experiment.project)
    experiment.is_on = is_on
    experiment.save(update_fields=["is_on"])
    _plan_again(experiment)


def _plan_again(experiment: Experiment) -> None:
    images = Image.objects.filter(pk__in=experiment.trials.values("region__image"))
    changes.knowledge_changed(experiment.project, images)
