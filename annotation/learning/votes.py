"""Learns from a stage whose answers are votes."""

from collections import defaultdict
from dataclasses import asdict
from statistics import fmean

import numpy as np

from annotation.consensus.learning.attention import is_proven
from annotation.consensus.learning.ballots import (
    UNKNOWN,
    in_steps,
    log_odds_of,
    softmax,
    summed,
    total,
)
from annotation.consensus.learning.calibration import calibrate
from annotation.consensus.learning.costs import fitted_costs
from annotation.consensus.learning.fitting import WITNESSES_TO_REFUTE, Fit, fit
from annotation.consensus.learning.lessons import choose_lessons
from annotation.consensus.rules import Learned
from annotation.learning import reading, watching, weighing
from annotation.learning.reading import Table
from annotation.models import Learning
from annotation.quality.checks import Check
from annotation.questions.draws import draw_for
from annotation.stages.voted import VotedStage
from datasets.models import Project
from datasets.study.rules import DEFAULT_ERROR

# The chance from which a label can be a check.
CHECKS_FROM = 0.97
CHECKS_OF_EACH, CHECKED_MATERIALS = 60, 15
# Hard questions go to the proven whose votes weigh at least this share of the median.
STRONG_FROM = 0.8
LESSONS_KEPT = 60
# One lesson in so many is from the agreement sample, where it also checks the probabilities.
SAMPLED_EVERY = 2


def learned_rule(project: Project, stage: VotedStage) -> Learned:
    """The stage's own or, if it has another rule, the one that it would have."""
    rules = stage.rules_in(project.rules)
    return Learned(stage.workers_needed(project), 2, getattr(rules, "error", DEFAULT_ERROR))


def learn_votes(learning: Learning, stage: VotedStage) -> bool:
    """Returns whether older labels are still waiting for their probabilities."""
    project = learning.project
    if not (table := reading.read_table(project, stage)):
        return False
    is_learned, rule = stage.rules_in(project.rules).is_learned, learned_rule(project, stage)
    found = fit(table.ballots, reading.read_pictures(stage, table) if is_learned else None)
    calibration = calibrate(found, rule, table.is_sampled)

    findings = _findings(stage, table, found, with_weights=is_learned)
    watching.follow(project, stage, table.people, found.attention, findings)
    if is_learned:
        weighing.reweigh(project, table, found, rule)
    stored = weighing.store_probabilities(project, stage, table, found, calibration)

    pictured = np.unique(table.ballots.group[found.is_pictured])
    learning.pictured = [table.material_ids[group] for group in pictured]
    learning.checks, learning.lessons = _checks(table, found), _lessons(table, found)
    learning.calibration, learning.pages = asdict(calibration), len(table.people.page_ids)
    learning.costs = [asdict(cost) for cost in fitted_costs(found, rule, calibration)]
    return table.has_backlog and stored > 0


def _findings(
    stage: VotedStage, table: Table, found: Fit, *, with_weights: bool
) -> list[watching.Findings]:
    ballots = table.ballots
    findings = [watching.Findings(agreement) for agreement in _agreements(stage, table, found)]
    if not with_weights:
        return findings

    weights: list[dict[str, list[float]]] = [defaultdict(list) for _ in findings]
    for worker, group, row in zip(*ballots.pairs[:2], found.next_weights.tolist(), strict=True):
        for choice, weight in zip(table.choices[group], row, strict=False):
            weights[worker][choice].append(weight)
    for its, by_choice in zip(findings, weights, strict=True):
        its.weights = {
            choice: float(in_steps(np.array(fmean(all_)))) for choice, all_ in by_choice.items()
        }
    strengths = np.array([fmean(its.weights.values()) for its in findings])
    if (proven := is_proven(found.attention.latest)).any():
        is_strong = proven & (strengths >= STRONG_FROM * np.median(strengths[proven]))
        for worker in np.flatnonzero(is_strong):
            findings[worker].takes_hard = True
    return findings


def _agreements(stage: VotedStage, table: Table, found: Fit) -> list[dict[str, list[int]]]:
    """How often each worker is right by the fit, on as many answers as others have checked.

    Counting their matches would wrong them, as most further votes are bought after a mismatch.
    """
    ballots, is_shown = table.ballots, watching.pages_to_show(found.attention)[table.ballots.page]
    truth = ballots.with_known(softmax(found.log_odds))[ballots.question] * is_shown[:, None]
    witnesses = np.bincount(ballots.question, found.is_proven)[ballots.question] - found.is_proven
    is_checked = (witnesses > 0) | (ballots.known[ballots.question] != UNKNOWN)
    is_given = ballots.cast_as(is_shown)
    records: list[dict[str, list[int]]] = [{} for _ in table.people.standings]
    for name in stage.gold_classes:
        is_of_class = np.zeros(ballots.is_option.shape)
        for row, choices in zip(is_of_class, table.choices, strict=True):
            row[: len(choices)] = [stage.gold_class(choice) == name for choice in choices]
        its = truth * is_of_class[ballots.vote_group]
        sums = np.stack([total(its * is_given), total(its), total(its) * is_checked], axis=1)
        for record, (right, asked, checked) in zip(
            records, summed(ballots.worker, sums, len(records)), strict=True
        ):
            if count := int(checked):
                record[name] = [round(right / asked * count), count]
    # Being right on noes alone says nothing.
    return [record if len(record) == len(stage.gold_classes) else {} for record in records]


def _checks(table: Table, found: Fit) -> list[Check]:
    """The latest of each label that two proven workers gave and nothing puts in doubt."""
    ballots, outcomes = table.ballots, table.outcomes
    is_sure = log_odds_of(found.log_odds, outcomes) >= np.log(CHECKS_FROM / (1 - CHECKS_FROM))
    is_sure &= (ballots.known == UNKNOWN) | (ballots.known == outcomes)
    backs = (
        found.is_proven & is_sure[ballots.question] & (ballots.choice == outcomes[ballots.question])
    )
    backs &= np.bincount(ballots.question, backs)[ballots.question] >= WITNESSES_TO_REFUTE
    stock: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for question in dict.fromkeys(ballots.question[backs][::-1].tolist()):
        stock[ballots.group[question]][outcomes[question]].append(question)
    richest = sorted(stock, key=lambda g: (-len(stock[g]), -min(map(len, stock[g].values()))))
    return [
        Check(int(table.question_ids[at]), table.material_ids[group], table.choices[group][outcome])
        for group in richest[:CHECKED_MATERIALS]
        for outcome, questions in stock[group].items()
        for at in questions[:CHECKS_OF_EACH]
    ]


def _lessons(table: Table, found: Fit) -> list[int]:
    is_settled = ~table.is_open
    best = choose_lessons(found, LESSONS_KEPT, among=is_settled & ~table.is_sampled)
    # These are not chosen by doubt, since they must also show what is wrong and seems sure.
    unjudged = np.flatnonzero(is_settled & table.is_sampled & (table.ballots.known == UNKNOWN))
    sampled = sorted(unjudged.tolist(), key=lambda at: draw_for("lesson", table.question_ids[at]))
    for turn, question in enumerate(sampled[:LESSONS_KEPT], start=1):
        best.insert(turn * SAMPLED_EVERY - 1, question)
    return list(map(int, table.question_ids[best[:LESSONS_KEPT]]))
