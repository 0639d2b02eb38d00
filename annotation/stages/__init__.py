"""The stages, by name. Whatever works for one stage works for any that is registered here."""

from typing import Any

from django.db.models import Exists, QuerySet

from annotation.models import Question
from annotation.prepared import Prepared
from annotation.stages.audit import AuditStage
from annotation.stages.base import Stage
from annotation.stages.brush import BrushStage
from annotation.stages.clicks import ClicksStage
from annotation.stages.comparison import ComparisonStage
from annotation.stages.experiment import ExperimentStage
from annotation.stages.fine import FineStage
from annotation.stages.pairs import PairsStage
from annotation.stages.presence import PresenceStage
from annotation.stages.rating import RatingStage
from annotation.stages.voted import VotedStage
from datasets.models import Project
from datasets.study.rules import Rules

STAGES: dict[str, Stage] = {}


def register(*stages: Stage) -> None:
    """In the order in which one feeds the next."""
    STAGES.update({stage.name: stage for stage in stages})


def voted_stages() -> dict[str, VotedStage]:
    return {name: stage for name, stage in STAGES.items() if isinstance(stage, VotedStage)}


def experiment_stages() -> dict[str, ExperimentStage]:
    return {name: stage for name, stage in STAGES.items() if isinstance(stage, ExperimentStage)}


def standard_stages() -> dict[str, Stage]:
    """Those that a study has unless it switches them off."""
    return {name: stage for name, stage in STAGES.items() if not stage.is_on_request}


def stages_on(rules: Rules) -> dict[str, Stage]:
    return {name: stage for name, stage in STAGES.items() if stage.is_on(rules)}


def stages_of(project: Project) -> list[Stage]:
    """Those that are on, and each other one that has something to show."""
    rules = project.rules
    others = tuple(
        (name, hasattr(stage.rules_in(rules), "enabled"))
        for name, stage in STAGES.items()
        if not stage.is_on(rules)
    )
    [asked] = _with_questions(others, project=project.pk)
    return [stage for name, stage in STAGES.items() if getattr(asked, f"has_{name}", True)]


@Prepared
def _with_questions(stages: tuple[tuple[str, bool], ...], *, project: Any) -> QuerySet[Any]:
    """Of a stage that can be switched off, those that were cancelled are nothing to show."""
    has = {}
    for name, is_switched in stages:
        its = Question.objects.filter(project=project, stage=name)
        has[f"has_{name}"] = Exists(
            its.exclude(state=Question.State.CANCELLED) if is_switched else its
        )
    found: QuerySet[Any] = Project.objects.filter(pk=project).only("id").annotate(**has)
    return found


register(PresenceStage(), ClicksStage(), FineStage(), AuditStage())
register(BrushStage(), ComparisonStage(), RatingStage(), PairsStage())
