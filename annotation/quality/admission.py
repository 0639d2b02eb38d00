"""What a worker may do next in a stage: the tutorial, the test, a trial, work, or nothing."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Page, Standing, Worker
from annotation.quality import gold_supply
from annotation.stages.base import Stage
from annotation.workers import consent
from common.errors import Refusal
from datasets.models import Project
from datasets.study.rules import Rules

Kind = Page.Kind


class Closed(Refusal):
    """This worker gets no page in this stage. The message is for them."""


def next_kind(worker: Worker, stage: Stage, standing: Standing, rules: Rules) -> Page.Kind:
    """Raises Closed."""
    if worker.voided_at:
        raise Closed("The researchers have ended your part in this study.")
    if worker.is_curator:
        return Kind.WORK
    if not consent.is_current(worker, rules):
        raise Closed("Please read and accept the consent text first.")
    if standing.state == Standing.State.SUSPENDED:
        contact = f" If you think this is a mistake, write to {rules.consent.contact}."
        raise Closed(f"{stage.title} is closed to you.{contact if rules.consent.contact else ''}")
    if standing.state == Standing.State.QUALIFIED:
        return Kind.WORK
    if stage.is_switched_off(rules) or not stage.rules_in(rules).needs_qualification:
        return Kind.WORK
    return _next_for_candidate(worker, stage, standing, rules)


def count_eligible(project: Project, stage: Stage) -> int:
    """Every curator, and the invited workers whose answers would count or who can test for that."""
    rules = project.rules
    invited = _active(project).filter(marketplace="")
    standings = Standing.objects.filter(worker__in=invited, stage=stage.name)
    if stage.is_voted_on or not gold_lacking(project, stage, rules):
        count = invited.count() - standings.filter(state=Standing.State.SUSPENDED).count()
    else:
        count = standings.filter(state=Standing.State.QUALIFIED).count()
    return count + project.members.count()


def on_trial(project: Project, stage: Stage) -> QuerySet[Worker]:
    """Candidates whose trial work no curator has judged yet."""
    trials = Page.objects.filter(stage=stage.name, kind=Kind.TRIAL, saved_answers__gt=0)
    # The few candidates go first. In one join, SQLite would begin with every page.
    candidates = Standing.objects.filter(
        Exists(trials.filter(worker=OuterRef("worker"))),
        stage=stage.name,
        state=Standing.State.CANDIDATE,
    )
    return project.workers.filter(voided_at=None, pk__in=candidates.values("worker")).order_by("id")


def waiting_for_gold(project: Project, stage: Stage, *, among_latest: int) -> list[Worker]:
    """Candidates who cannot finish their test until there is gold that they have not seen."""
    rules = project.rules
    if not stage.rules_in(rules).needs_qualification:
        return []
    candidates = Standing.objects.filter(
        Exists(_exams(stage).filter(worker=OuterRef("worker"))) | Q(set_by_curator=True),
        worker__in=_active(project),
        stage=stage.name,
        state=Standing.State.CANDIDATE,
    ).select_related("worker__project")
    waiting = []
    for standing in candidates.order_by("-id")[:among_latest]:
        try:
            _next_for_candidate(standing.worker, stage, standing, rules)
        except Closed:
            waiting.append(standing.worker)
    return waiting


def gold_lacking(project: Project, stage: Stage, rules: Rules) -> str:
    """What a new worker's tutorial and test still need, in words; empty if nothing."""
    if not stage.rules_in(rules).needs_qualification:
        return ""
    supply = gold_supply.as_picks(gold_supply.usable(project, stage))
    return gold_supply.describe_shortfall(gold_supply.shortfall_to_begin(supply, stage, rules))


def _active(project: Project) -> QuerySet[Worker]:
    return project.workers.filter(user=None, revoked_at=None, withdrawn_at=None, voided_at=None)


def _exams(stage: Stage) -> QuerySet[Page]:
    return Page.objects.filter(stage=stage.name, kind__in=[Kind.TUTORIAL, Kind.TEST])


def _next_for_candidate(
    worker: Worker, stage: Stage, standing: Standing, rules: Rules
) -> Page.Kind:
    supply = gold_supply.unseen_by(worker, stage)
    # Someone who was sent to the test must pass it: using up the gold is no way round.
    is_committed = standing.set_by_curator or _exams(stage).filter(worker=worker).exists()
    needs_tutorial = not standing.tutorial_done and rules.quality.tutorial_size > 0
    if is_committed and not needs_tutorial:
        if gold_supply.can_finish_test(supply, stage, rules, standing):
            return Kind.TEST
    elif not gold_supply.shortfall_to_begin(supply, stage, rules):
        return Kind.TUTORIAL if needs_tutorial else Kind.TEST

    # There is too little gold to test them, and the study must not stall on that.
    if stage.is_voted_on and not is_committed:
        return Kind.WORK
    if not stage.is_voted_on:
        trial = worker.answers.filter(page__stage=stage.name, page__kind=Kind.TRIAL)
        if trial.count() < stage.rules_in(rules).test_size:
            return Kind.TRIAL
    raise Closed(
        f"Thank you. {stage.title} opens again once the researchers have looked at your work "
        "or set a new test."
    )
