"""An experiment's progress, and its results as a download."""

import json
import tempfile
import zipfile
from typing import IO

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from annotation.experiments.responses import Responses
from annotation.models import Experiment, Question, Trial
from annotation.stages import EXPERIMENT_STAGES
from datasets import geometry
from datasets.exporters.base import Table, write_text
from datasets.exporters.destinations import Archive
from datasets.exporters.tables import write_table
from datasets.images.files import read_file, stimulus_name
from datasets.models import Project


def with_progress(project: Project) -> QuerySet[Experiment]:
    """Newest first, each with `trial_count`, `wanted`, `answered` and `open_count`."""
    questions = Question.objects.filter(trial__experiment=OuterRef("pk")).values(
        "trial__experiment"
    )
    answered = questions.annotate(total=Sum("votes")).values("total")
    still_open = questions.annotate(total=Count("id", filter=Q(state=Question.State.OPEN))).values(
        "total"
    )
    return project.experiments.annotate(
        trial_count=Count("trials"),
        wanted=F("trial_count") * F("workers"),
        answered=Coalesce(Subquery(answered), 0),
        open_count=Coalesce(Subquery(still_open), 0),
    ).order_by("-id")


def write_archive(responses: Responses) -> IO[bytes]:
    """A temporary file, for the caller to close."""
    experiment, file = responses.experiment, tempfile.TemporaryFile()  # noqa: SIM115
    stage = EXPERIMENT_STAGES[experiment.stage]
    with zipfile.ZipFile(file, "w") as archive:
        destination = Archive(archive)
        facts = ("title", "stage", "prompt", "workers", "conditions", "selection")
        about = {fact: getattr(experiment, fact) for fact in facts}
        write_text(destination, "experiment.json", json.dumps(about, indent=2))
        for table in (_trials(experiment), *stage.tables(responses)):
            write_table(table, destination)
        stage.write_files(responses, destination)
        for trial in experiment.trials.select_related("region__image").order_by("id"):
            for number, key in enumerate(trial.stimuli, start=1):
                with destination.open(f"stimuli/{trial.region_id}_{number}.jpg") as copy:
                    copy.write(read_file(stimulus_name(trial.region.image.sha256, key)))
    file.seek(0)
    return file


def _trials(experiment: Experiment) -> Table:
    def row(trial: Trial) -> list[object]:
        image = trial.region.image
        box = geometry.pixel_box(trial.box_xyxy, image.size_wh)
        return [trial.region_id, image.source_name, trial.label, *box]

    trials = experiment.trials.select_related("region__image").order_by("id")
    return Table(
        "trials", ["region_id", "source_name", "label", "x0", "y0", "x1", "y1"], map(row, trials)
    )
