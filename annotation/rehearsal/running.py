"""Runs a study with a simulated crowd, through the services that real workers use."""

import random
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from annotation.campaigns.pace import measure_pace
from annotation.models import Page, Question, Worker
from annotation.pages import leases, submissions
from annotation.pipeline import catch_up
from annotation.quality.admission import Closed
from annotation.questions import slots
from annotation.rehearsal.crowd import make_crowd
from annotation.rehearsal.scoring import StageResult, score_stage
from annotation.rehearsal.staging import Copy, make_copy, scratch_database, with_subjects
from annotation.rehearsal.truth import read_scenes
from annotation.stages import standard_stages
from annotation.stages.base import Stage
from annotation.stages.simulation import Manner
from annotation.workers import consent
from common.progress import Progress, no_progress
from datasets.importers.coco.document import read_coco
from datasets.models import Project
from datasets.projects.studies import load_study


@dataclass(frozen=True)
class Script:
    careful: int = 30
    sloppy: int = 5
    spammers: int = 6
    leavers: int = 3
    # Of work, for each worker and stage; none means until the work runs out.
    pages: int | None = None
    # None means as many as the project has.
    images: int | None = None
    gold: int = 12
    hourly_wage: Decimal = Decimal(12)
    seed: int = 0


@dataclass(frozen=True)
class Rehearsal:
    images: int
    images_with_truth: int
    seconds_per_answer: dict[str, float]
    stages: dict[str, StageResult]


def rehearse(
    project: Project, truth_path: Path, script: Script, progress: Progress = no_progress
) -> Rehearsal:
    """Only reads the project."""
    random.seed(script.seed)
    scenes, study = read_scenes(project, read_coco(truth_path)), load_study(project)
    images = script.images or project.images.count()
    seconds = {
        name: measure_pace(project, stage).seconds for name, stage in standard_stages().items()
    }
    manners = make_crowd(
        careful=script.careful,
        sloppy=script.sloppy,
        spammers=script.spammers,
        leavers=script.leavers,
    )
    with scratch_database():
        copy = make_copy(study, scenes, images=images, gold_each=script.gold)
        crowd = {_recruit(copy.project): manner for manner in manners}
        catch_up(copy.project)
        results = {}
        for name, stage in standard_stages().items():
            _run_stage(copy, stage, crowd, script.pages, seconds[name], progress)
            results[name] = score_stage(copy, stage, crowd, script.hourly_wage)
    return Rehearsal(images, len(scenes), seconds, results)


def _recruit(project: Project) -> Worker:
    worker = project.workers.create(name="simulated")
    consent.accept(worker, number=consent.current_version(project).number)
    return worker


def _run_stage(
    copy: Copy,
    stage: Stage,
    crowd: dict[Worker, Manner],
    max_pages: int | None,
    seconds: float,
    progress: Progress,
) -> None:
    """Rounds in which everyone takes a page and then hands it in, until nobody gets one."""
    questions = copy.project.questions.filter(stage=stage.name)
    still_open = questions.filter(state=Question.State.OPEN)
    total, pages_done = still_open.count(), Counter[Worker]()
    while left := still_open.count():
        progress(total - left, total)
        willing = [w for w in crowd if max_pages is None or pages_done[w] < max_pages]
        pages = [p for w in random.sample(willing, len(willing)) if (p := _lease(w, stage))]
        if not pages:
            break
        for page in pages:
            manner = crowd[page.worker]
            if random.random() >= manner.leaving_chance:
                _hand_in(copy, stage, page, manner, seconds)
                pages_done[page.worker] += page.kind == Page.Kind.WORK
        # What the sweeper does once the leavers' leases have run out.
        slots.release_pages(Page.objects.all())
        catch_up(copy.project)
    progress(total - still_open.count(), total)


def _lease(worker: Worker, stage: Stage) -> Page | None:
    try:
        return leases.lease_page(worker, stage)
    except Closed:
        return None


def _hand_in(copy: Copy, stage: Stage, page: Page, manner: Manner, seconds: float) -> None:
    questions, answers = with_subjects(Question.objects.all()).in_bulk(page.question_ids), []
    for position, (pk, item) in enumerate(zip(page.question_ids, page.items, strict=True)):
        content = stage.simulate(questions[pk], item, copy.scenes[questions[pk].image_id], manner)
        answers.append(submissions.Submitted(position, content, seconds * manner.pace))
    submissions.submit_page(page.worker, page.pk, answers)
