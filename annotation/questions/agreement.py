"""How far the labels can be trusted: agreement, and the labels most in doubt."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet
from django.db.models.expressions import RawSQL

from annotation.consensus import rules as consensus
from annotation.consensus.agreement import krippendorff_alpha
from annotation.models import Question
from annotation.models.questions import DOUBTED_UNDER, SPLIT_OUTCOMES
from annotation.stages import voted_stages
from datasets.models import IN_STUDY, Project

# SQLite takes a partial index only if a query spells its condition out, with no parameter.
_SPLIT = Q(outcome__in=[RawSQL(f"'{outcome}'", ()) for outcome in SPLIT_OUTCOMES])
_DOUBTED = Q(probability__lt=RawSQL(str(DOUBTED_UNDER), ()))


@dataclass(frozen=True)
class Agreement:
    name: str
    questions: int
    alpha: float | None


def alphas(project: Project, stage: str) -> list[Agreement]:
    """For the stage and then each material, on the questions that were given all their votes."""
    sample = project.questions.filter(
        IN_STUDY, stage=stage, gets_all_votes=True, state=Question.State.DECIDED, votes__gt=1
    )
    tallies: dict[str, list[consensus.Tally]] = defaultdict(list)
    for name, tally in sample.order_by("material__position").values_list("material__name", "tally"):
        tallies[name].append(tally)
    everything = [tally for its in tallies.values() for tally in its]
    groups = [("All materials", everything), *tallies.items()]
    return [Agreement(name, len(its), krippendorff_alpha(its)) for name, its in groups]


def disputed(project: Project) -> QuerySet[Question]:
    """Split or doubted votes that no curator has settled, the likeliest errors first."""
    unsettled = Q()
    for name, stage in voted_stages().items():
        unsettled |= Q(stage.labelled_by_votes(), stage=name)
    return project.questions.filter(_SPLIT | _DOUBTED, unsettled, IN_STUDY).order_by(
        F("probability").asc(nulls_last=True), "-dissent", "id"
    )
