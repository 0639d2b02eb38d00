"""The datasheet's account of the votes: read from the questions and answers, not the settings."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Max, Min, QuerySet

from annotation.learning import error_rates
from annotation.models import Answer, Page, Question
from annotation.questions.agreement import alphas
from annotation.stages import STAGES
from common.wording import count_of
from curation.releases.sections import Section, listing, stated
from datasets.models import IN_STUDY, Project

NOT_MEASURED = "Not measured"


def rules(project: Project) -> Section:
    groups = _settled(project).values_list("stage", "rule")
    # Rules that differ only in how many fine labels there are read the same.
    by_wording = defaultdict(list)
    for stage, rule, *figures in groups.annotate(Count("id"), Min("votes"), Max("votes")):
        by_wording[list(STAGES).index(stage), _wording(rule)].append(figures)
    rows = []
    for (position, wording), its in sorted(by_wording.items()):
        counts, fewest, most = zip(*its, strict=True)
        votes = " to ".join(map(str, sorted({min(fewest), max(most)})))
        rows.append((list(STAGES.values())[position].title, wording, sum(counts), votes))
    text = (
        "These are the rules under which questions were settled."
        if rows
        else "No question was settled by votes."
    )
    paragraphs = [f"{text} study.toml has the settings at the release.", _testing(project)]
    return Section("Rules", paragraphs, listing(["Stage", "Rule", "Questions", "Votes each"], rows))


def votes(project: Project) -> Section:
    by_stage = _counted(project).values_list("question__stage")
    tallied = by_stage.annotate(answers=Count("id"), people=Count("worker", distinct=True))
    tallies = {stage: figures for stage, *figures in tallied}
    settled = dict(_settled(project).values_list("stage").annotate(Count("id")))
    rows = [
        (STAGES[stage].title, settled.get(stage, 0), *tallies[stage], _alpha(project, stage))
        for stage in STAGES
        if stage in tallies
    ]
    set_aside = Answer.objects.filter(worker__project=project, status=Answer.Status.SET_ASIDE)
    careless = set_aside.aggregate(answers=Count("id"), people=Count("worker", distinct=True))
    by_curators = _counted(project).filter(worker__user__isnull=False).count()
    paragraphs = stated(
        not rows and "No label comes from votes in this project.",
        any(row[-1] != NOT_MEASURED for row in rows)
        and "Agreement is Krippendorff's alpha, on a random sample that got all its votes.",
        by_curators and f"The project's own curators cast {by_curators:,} of the votes.",
        careless["answers"]
        and f"{count_of(careless['people'], 'worker')} stopped looking, by the evidence of others' "
        f"answers, and {count_of(careless['answers'], 'answer')} from then on did not count.",
    )
    columns = ["Stage", "Questions settled", "Votes counted", "People", "Agreement"]
    return Section("Votes and agreement", paragraphs, listing(columns, rows))


def errors(project: Project) -> Section:
    found, paragraphs, tables = error_rates.estimates(project), [], []
    for estimate in found:
        paragraphs.append(f"{estimate.stage_title}. {estimate.method}")
        rows = [
            (row.name, row.labels, f"{row.rate:.1%}", f"{row.low:.1%} to {row.high:.1%}")
            for row in (estimate.overall, *estimate.materials)
        ]
        tables += listing([estimate.stage_title, "Labels", "Likely wrong", "95% interval"], rows)
    pictured = _settled(project).filter(prior__picture=True).count()
    paragraphs += stated(
        not found and "It was not estimated, which takes several votes on some questions.",
        pictured
        and f"The picture was weighed beside the votes for {count_of(pictured, 'label')}, "
        "which the files mark. Each has a person's vote, and none is of a test image.",
    )
    return Section("Estimated error", paragraphs, tables)


def _settled(project: Project) -> QuerySet[Question]:
    return project.questions.filter(IN_STUDY, state=Question.State.DECIDED, trial=None)


def _counted(project: Project) -> QuerySet[Answer]:
    return Answer.objects.filter(
        worker__project=project,
        status=Answer.Status.COUNTED,
        question__trial=None,
        question__material__retired=False,
    )


def _testing(project: Project) -> str:
    graded = Answer.objects.filter(
        worker__project=project, is_right__isnull=False, question__trial=None
    )
    # A tutorial tells the answer, and tests nobody.
    graded = graded.exclude(page__kind=Page.Kind.TUTORIAL)
    tested = set(graded.values_list("worker", flat=True).distinct())
    if not tested:
        return "Nobody was tested on questions whose answers were known."
    questions = count_of(graded.values("question").distinct().count(), "question")
    who = count_of(len(tested), "worker") + (" was" if len(tested) == 1 else " were")
    text = f"{who} tested against known answers, on {questions} in all."
    voters = set(_counted(project).values_list("worker", flat=True).distinct())
    if untested := voters - tested:
        text += f" Votes were also counted from {count_of(len(untested), 'untested worker')}."
    return text


def _wording(rule: dict[str, Any]) -> str:
    kind, most = rule["kind"], rule["votes"]
    if kind == "collect":
        return f"Each is put to {count_of(most, 'worker')}."
    if most == 1:
        return "One vote settles it."
    if kind == "weighted":
        return f"Up to {most} votes, weighted by each worker's accuracy, where that was tested."
    if kind == "learned":
        return (
            f"Up to {most} votes, weighted by how well each worker agrees with the rest, until the "
            f"label is likely enough. One vote needs {100 * (1 - rule['error']):g}%."
        )
    verb = "say yes" if kind == "threshold" else "agree"
    return f"Up to {most} votes, of which {rule['threshold']:.0%} must {verb}."


def _alpha(project: Project, stage: str) -> str:
    overall = alphas(project, stage)[0] if STAGES[stage].is_voted_on else None
    if overall is None or overall.alpha is None:
        return NOT_MEASURED
    return f"{overall.alpha:.2f}, on {count_of(overall.questions, 'question')}"
