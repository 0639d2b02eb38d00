"""The datasheet's account of who and what made the labels."""

from django.db.models import Count

from annotation.campaigns.wages import MIN_TIMED_TASKS, measure
from annotation.marketplaces import MARKETPLACES
from annotation.models import Answer, Payment, Question
from annotation.quality.evidence import agreement
from annotation.stages import EXPERIMENT_STAGES, STAGES, VOTED_STAGE_NAMES
from curation.releases.sections import Section, listing
from datasets.models import Origin, Project
from datasets.study.rules import FineRules, PresenceRules
from datasets.subsets import Subset
from ml.kinds import KINDS


def origins(subset: Subset) -> Section:
    regions = subset.regions().order_by()
    counted = {
        "Presence": subset.presences().order_by().values_list("origin").annotate(Count("id")),
        "Boxes": regions.values_list("origin").annotate(Count("id")),
        "Outlines": regions.values_list("outline__origin").annotate(Count("id")),
        "Fine labels": regions.exclude(fine_label=None)
        .values_list("fine_origin")
        .annotate(Count("id")),
    }
    by_origin = {what: dict(rows) for what, rows in counted.items()}
    rows = [(what, *(its.get(o, 0) for o in Origin.values)) for what, its in by_origin.items()]
    text = "Every label in the files carries its origin. A curator's decision outranks the votes."
    return Section("Who made the labels", [text], listing(["Label", *Origin.labels], rows))


def rules(project: Project) -> Section:
    study = project.rules
    rows = [
        (STAGES["presence"].title, _settling(study.presence, "say yes")),
        (
            STAGES["clicks"].title,
            f"Workers for each image and material: {study.clicks.workers}. "
            f"Each marks up to {study.clicks.max_instances} instances.",
        ),
        (STAGES["fine"].title, _settling(study.fine, "agree")),
    ]
    gold = project.golds.filter(retired_at=None).count()
    text = "These are the rules in force at the release; study.toml has them all. "
    if gold:
        text += f"Workers were tested on {gold:,} questions whose answers were known."
    else:
        text += "There were no questions with known answers to test workers on."
    return Section("Rules", [text], listing(["Stage", "Rule"], rows))


def votes(project: Project) -> Section:
    counted = Answer.objects.filter(worker__project=project, status=Answer.Status.COUNTED)
    by_stage = counted.values_list("question__stage").annotate(
        answers=Count("id"), people=Count("worker", distinct=True)
    )
    decided = project.questions.filter(state=Question.State.DECIDED).values_list("stage")
    settled, tallies = dict(decided.annotate(Count("id"))), {row[0]: row[1:] for row in by_stage}
    rows = [
        (stage.title, settled.get(name, 0), *tallies[name], _alpha(project, name))
        for name, stage in STAGES.items()
        if name in tallies and name not in EXPERIMENT_STAGES
    ]
    text = (
        "Agreement is Krippendorff's alpha, on a random sample that got all its votes."
        if rows
        else "No label comes from votes in this project."
    )
    columns = ["Stage", "Questions settled", "Votes counted", "People", "Agreement"]
    return Section("Votes and agreement", [text], listing(columns, rows))


def wages(project: Project) -> Section:
    rows = []
    for campaign in project.campaigns.order_by("id"):
        payments = Payment.objects.filter(visit__campaign=campaign, state=Payment.State.PAID)
        if paid_tasks := payments.values("visit").distinct().count():
            earned = measure(campaign)
            wage = f"{campaign.show(earned.median_wage)} an hour" if earned else "Too few to say"
            where = MARKETPLACES[campaign.marketplace].title
            rows.append((STAGES[campaign.stage].title, where, paid_tasks, wage))
    text = (
        f"A wage is a task's median pay over its median time, from {MIN_TIMED_TASKS} or more whole "
        "tasks. It includes top-ups; bonuses for boxes come on top."
        if rows
        else "Impasto has recorded no payment to a worker in this project."
    )
    return Section("Wages", [text], listing(["Stage", "Recruited by", "Tasks paid", "Wage"], rows))


def models(subset: Subset) -> Section:
    regions = subset.regions().order_by()
    versions = {str(version): version for version in subset.project.model_versions.all()}
    made = {
        "Boxes": regions.filter(origin=Origin.MODEL).values_list("model_version"),
        "Outlines": regions.filter(outline__origin=Origin.MODEL).values_list("outline__method"),
    }
    rows = []
    for what, makers in made.items():
        for name, count in sorted(makers.annotate(Count("id"))):
            score = "Not measured here"
            if version := versions.get(name):
                name = f"{name} ({version.method})"
                key, title = next(iter(KINDS[version.kind].figure_titles.items()))
                if figure := (version.scores.get("test") or {}).get("figures", {}).get(key):
                    score = "{} {value:.2f} ({low:.2f} to {high:.2f})".format(title, **figure)
            rows.append((name or "Not recorded", what, count, score))
    text = (
        "Scores are on the test images, with 95% intervals."
        if rows
        else "No model made any of the labels."
    )
    return Section("Models", [text], listing(["Model", "Made", "How many", "Score"], rows))


def _settling(stage: PresenceRules | FineRules, verb: str) -> str:
    if stage.votes == 1:
        return "One vote settles it."
    if stage.rule == "weighted":
        return f"Up to {stage.votes} votes, weighted by each worker's tested accuracy."
    return f"Up to {stage.votes} votes, of which {stage.threshold:.0%} must {verb}."


def _alpha(project: Project, stage: str) -> str:
    overall = agreement(project, stage)[0] if stage in VOTED_STAGE_NAMES else None
    if overall is None or overall.alpha is None:
        return "Not measured"
    return f"{overall.alpha:.2f}, on {overall.questions:,} questions"
