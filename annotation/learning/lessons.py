"""The few judgements that a curator is asked for, and the limit on them."""

from django.db.models import F
from django.db.models.functions import Greatest

from annotation.models import Learning, Question
from annotation.stages import voted_stages
from annotation.stages.voted import VotedStage
from datasets.models import IN_STUDY, Project

MOST_FOR_A_MATERIAL = 20


def waiting(project: Project) -> dict[str, list[int]]:
    """For each stage that has any: the ids of the questions to put to a curator, best first."""
    stored = {it.stage: it for it in project.learnings.defer("checks")}
    found = {
        name: _waiting(project, stage, stored[name])
        for name, stage in voted_stages().items()
        if name in stored and stored[name].lessons
    }
    return {name: ids for name, ids in found.items() if ids}


def most_asked(project: Project, stage: VotedStage) -> int:
    return min(stage.most_lessons, MOST_FOR_A_MATERIAL * project.materials.live().count())


def count_given(project: Project, stage: VotedStage, count: int) -> None:
    """A negative count is for judgements that were taken back."""
    given = Greatest(F("lessons_given") + count, 0)
    project.learnings.filter(stage=stage.name).update(lessons_given=given)


def _waiting(project: Project, stage: VotedStage, learning: Learning) -> list[int]:
    unjudged = project.questions.filter(
        IN_STUDY, stage.labelled_by_votes(), pk__in=learning.lessons, state=Question.State.DECIDED
    )
    ids = set(unjudged.values_list("id", flat=True))
    left = max(most_asked(project, stage) - learning.lessons_given, 0)
    return [pk for pk in learning.lessons if pk in ids][:left]
