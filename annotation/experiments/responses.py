"""An experiment's counted answers, in groups by what is known of their images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef

from annotation.models import Answer, Experiment, Gold, Trial
from datasets.models import EXTRA, Image

OF_THE_REGION = ("label", "material")
OF_THE_IMAGE = (*Image.METADATA_FIELDS, "century", "split")
CURATOR = "-curator"
NO_VALUE = "(none)"
IS_CATCH_TRIAL = Exists(Gold.objects.filter(question__trial=OuterRef("pk"), retired_at=None))

Group = tuple[str, ...]


@dataclass(frozen=True)
class Response:
    trial: Trial
    group: Group
    # A pseudonym, which for a curator says so: they know the hypothesis.
    worker: str
    content: dict[str, Any]
    # The mean over its page, which the server's own clock bounds.
    page_pace: float

    @property
    def identity(self) -> list[Any]:
        """Its cells under `Responses.identity_columns`."""
        region = self.trial.region
        return [*self.group, region.pk, region.image.source_name, self.trial.label]


@dataclass(frozen=True)
class Responses:
    experiment: Experiment
    split_by: Sequence[str]
    each: list[Response]

    @property
    def identity_columns(self) -> list[str]:
        return [*self.group_columns, "region_id", "source_name", "label"]

    @property
    def by_curators(self) -> int:
        return sum(response.worker.endswith(CURATOR) for response in self.each)

    @property
    def group_columns(self) -> list[str]:
        return [f"by.{field}" for field in self.split_by]


def split_fields(experiment: Experiment) -> list[str]:
    extras = experiment.trials.values_list("region__image__extra", flat=True)
    keys = sorted({key for extra in extras for key in extra})
    return [*OF_THE_REGION, *OF_THE_IMAGE, *(EXTRA + key for key in keys)]


def read_responses(
    experiment: Experiment, split_by: Sequence[str] = (), *, with_curators: bool = True
) -> Responses:
    """Not those that came late, are unverified, are of undone work or are to a catch trial."""
    trials = experiment.trials.select_related("region__image", "region__material").in_bulk()
    groups = {pk: tuple(_value(trial, field) for field in split_by) for pk, trial in trials.items()}
    counted = Answer.objects.filter(
        question__trial__in=experiment.trials.filter(~IS_CATCH_TRIAL), status=Answer.Status.COUNTED
    )
    counted = counted if with_curators else counted.filter(worker__user=None)
    rows = counted.order_by("question__trial", "worker__pseudonym").values_list(
        "question__trial",
        "worker__pseudonym",
        "worker__user",
        "content",
        "page__seconds",
        "page__saved_answers",
    )
    each = [
        Response(
            trials[pk], groups[pk], worker + (CURATOR if user else ""), content, seconds / saved
        )
        for pk, worker, user, content, seconds, saved in rows
    ]
    return Responses(experiment, split_by, each)


def by_group(responses: Sequence[Response]) -> list[tuple[Group, list[Response]]]:
    groups = defaultdict(list)
    for response in responses:
        groups[response.group].append(response)
    return sorted(groups.items())


def _value(trial: Trial, field: str) -> str:
    image = trial.region.image
    value: object
    if field in OF_THE_REGION:
        value = trial.label if field == "label" else trial.region.material.name
    elif field == "century":
        first, last = image.year_from, image.year_to
        value = None if first is None or last is None else f"{(first + last) // 200 * 100}s"
    else:
        value = (
            image.extra.get(field.removeprefix(EXTRA))
            if field.startswith(EXTRA)
            else getattr(image, field)
        )
    return NO_VALUE if value in (None, "") else str(value)
