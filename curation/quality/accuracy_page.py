"""How many labels are wrong, and what it would cost to have fewer."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Avg

from annotation.campaigns.pace import Pace, measure_pace
from annotation.consensus.learning.costs import Cost, assumed_costs
from annotation.learning import error_rates
from annotation.learning.error_rates import Estimate
from annotation.learning.votes import learned_rule
from annotation.models import Learning, Question
from annotation.quality import checks, gold_supply
from annotation.stages import stages_of
from annotation.stages.voted import VotedStage
from curation.common.remembering import counted, remembered
from datasets.images import embeddings
from datasets.models import IN_STUDY, Project
from ml.background.index_jobs import index_failure


@dataclass(frozen=True)
class Choice:
    cost: Cost
    is_current: bool
    # For the open questions.
    answers: int
    hours: float


@dataclass(frozen=True)
class Choices:
    rows: list[Choice]
    is_assumed: bool
    open: int
    pace: Pace


@dataclass(frozen=True)
class Comparison:
    votes_now: float
    learned: Cost


@dataclass
class StageAccuracy:
    stage: VotedStage
    is_watched: bool
    estimate: Estimate | None
    # Under the learned rule.
    choices: Choices | None = None
    pictured: list[str] | None = None
    # Under another, if it could have the learned one.
    comparison: Comparison | None = None


def remembered_estimates(project: Project) -> list[Estimate]:
    return remembered(project, "error rates", lambda: error_rates.estimates(project))


def accuracy_context(project: Project) -> dict[str, Any]:
    estimates = {it.stage_name: it for it in remembered_estimates(project)}
    learnings = {it.stage: it for it in project.learnings.defer("checks")}
    return {
        "sections": [
            _section(project, it, estimates.get(it.name), learnings.get(it.name, Learning()))
            for it in stages_of(project)
            if isinstance(it, VotedStage)
        ],
        "coverage": remembered(project, "coverage", lambda: embeddings.coverage(project)),
        "index_failure": index_failure(project),
    }


def _section(
    project: Project, stage: VotedStage, estimate: Estimate | None, learning: Learning
) -> StageAccuracy:
    rules, costs = stage.rules_in(project.rules), [Cost(**row) for row in learning.costs]
    section = StageAccuracy(stage, checks.is_watched(stage, project.rules), estimate)
    if rules.is_learned:
        section.choices = _choices(project, stage, costs)
        helped = project.materials.live().filter(pk__in=learning.pictured)
        section.pictured = [material.name for material in helped]
    elif section.is_watched and hasattr(rules, "error"):
        section.comparison = _comparison(project, stage, costs)
    return section


def _choices(project: Project, stage: VotedStage, fitted: list[Cost]) -> Choices:
    rule, pace = learned_rule(project, stage), measure_pace(project, stage)
    asked = project.questions.filter(IN_STUDY, stage=stage.name)
    still_open = counted(project, asked.filter(state=Question.State.OPEN))
    sampled, real = project.rules.quality.all_votes_share, gold_supply.real_share(project, stage)
    rows = []
    for cost in fitted or assumed_costs(rule):
        answers = round(still_open * ((1 - sampled) * cost.votes + sampled * rule.votes) / real)
        rows.append(Choice(cost, cost.error == rule.error, answers, answers * pace.seconds / 3600))
    return Choices(rows, not fitted, still_open, pace)


def _comparison(project: Project, stage: VotedStage, fitted: list[Cost]) -> Comparison | None:
    error = learned_rule(project, stage).error
    if not (cost := next((it for it in fitted if it.error == error), None)):
        return None
    settled = project.questions.filter(
        stage=stage.name, state=Question.State.DECIDED, gets_all_votes=False, votes__gt=0
    )
    mean = remembered(project, ("votes", stage.name), lambda: settled.aggregate(it=Avg("votes")))
    return Comparison(mean["it"], cost) if mean["it"] else None
