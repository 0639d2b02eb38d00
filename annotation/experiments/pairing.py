"""An experiment's pairs: laying them out, and keeping them in step with both their pictures.

The whole budget is laid out at the start, so its cost is known and nobody waits for a round to
end. `questions/next_pairs.py` then swaps pairs from the reserve for better ones.
"""

from collections.abc import Sequence

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.consensus.bradley_terry import blind_pairs
from annotation.models import Experiment, Question, Trial
from datasets.models import Image, Review

PAIRS = "pairs"
Pick = Trial.Pick


def trials_to_show() -> QuerySet[Trial]:
    """Those of one region or image that workers may see."""
    alone = Trial.objects.filter(pick="", image__on_hold=False)
    return alone.exclude(region__review=Review.REJECTED).exclude(region__material__retired=True)


def items_of(experiment: Experiment) -> list[Trial]:
    """In the order that says which of a pair is its first."""
    return list(trials_to_show().filter(experiment=experiment).order_by("image", "id"))


def is_asked() -> Q:
    """Of a pair."""
    both = (Exists(trials_to_show().filter(pk=OuterRef(side))) for side in ("first", "second"))
    return Q(*both, pick__in=[Pick.CHOSEN, Pick.RESERVE], experiment__is_on=True)


def new_pair(experiment: Experiment, first: Trial, second: Trial, pick: str) -> Trial:
    """Not saved."""
    return Trial(
        experiment=experiment,
        image_id=first.image_id,
        box_xyxy=[],
        label=first.label if first.label == second.label else experiment.noun,
        first=first,
        second=second,
        pick=pick,
    )


def lay_out(experiment: Experiment) -> None:
    """Once. The first round links all the items, and the rest are the reserve."""
    if experiment.trials.exclude(pick="").exists():
        return
    items, rng = items_of(experiment), np.random.default_rng(experiment.pk)
    pairs = blind_pairs(len(items), experiment.comparisons // experiment.workers, rng)
    Trial.objects.bulk_create(
        new_pair(experiment, items[a], items[b], Pick.CHOSEN if at < len(items) else Pick.RESERVE)
        for at, (a, b) in enumerate(pairs)
    )


def follow_seconds(image_ids: Sequence[int]) -> bool:
    """After planning these: a pair's question is filed under its first image, which may owe more.

    Returns whether any does. It cannot go round, since that image's id is the lower.
    """
    if not Trial.objects.filter(second__image__in=image_ids).exists():
        return False
    questions = Question.objects.filter(trial=OuterRef("pk"))
    is_open = Exists(questions.filter(state=Question.State.OPEN))
    is_live = Exists(questions.exclude(state=Question.State.CANCELLED))
    pairs = Trial.objects.filter(second__image__in=image_ids).exclude(image__in=image_ids)
    behind = pairs.filter((is_asked() & ~is_live) | (~is_asked() & is_open))
    return Image.objects.filter(pk__in=behind.values("image")).update(questions_owed=True) > 0


def holder_of(name: str, question_id: int) -> Q:
    """The image whose derivative of this name a question shows."""
    if name.startswith("stimuli/"):
        pair = Trial.objects.filter(questions=question_id).select_related("second").first()
        if pair and pair.second and pair.second.picture == name:
            return Q(pk=pair.second.image_id)
    return Q(questions=question_id)
