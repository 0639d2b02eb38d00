"""Moves a study on. What depends on what is all here, and never reaches beyond one image:

    counted answers → outcomes → labels → presence and flags → guesses, gold and questions

Each step is worked out afresh from the one before, and new questions start the round again.
Only an experiment's pairs join two images, and no label follows from them.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation.experiments import pairing
from annotation.learning import fits
from annotation.models import Answer, Question, Standing, Worker
from annotation.quality import gold, voiding
from annotation.questions import next_pairs, planning, recounts
from annotation.stages import STAGES
from common.progress import Progress, no_progress
from datasets import changes
from datasets.labels import derived, guesses
from datasets.models import Image, Project
from datasets.projects.studies import load_study
from datasets.study.taxonomy import Study

LABELS_PER_BATCH = 500


def advance_one_batch(project: Project) -> bool:
    """Short, so that no vote waits long behind it. Returns whether it may have left work.

    Answers that come in meanwhile do not count as that: they bring their own message.
    """
    steps = (
        _follow_a_voiding,
        _count_newly_qualified,
        _write_some_labels,
        _plan_some_images,
        next_pairs.choose_a_round,
    )
    return sum(step(project) for step in steps) > 0


def catch_up(
    project: Project, *, with_fits: bool = False, progress: Progress = no_progress
) -> None:
    """`with_fits` is for whoever needs the labels' probabilities too.

    Each batch can bring more, so `progress` gets no total, only the chance to stop the work.
    """
    if with_fits:
        fits.catch_up(project, progress)
    while advance_one_batch(project):
        progress(0, 0)


def catch_up_on(project: Project, image_ids: Sequence[int]) -> None:
    """The same for some images alone. Take the project's lock, and their questions', first.

    For a preview. It leaves workers' standings alone, whose locks come before questions'.
    """
    while True:
        if questions := Question.objects.filter(image__in=image_ids, label_owed=True).order_by(
            "id"
        ):
            _write_labels(list(questions))
        owed = Image.objects.filter(pk__in=image_ids, questions_owed=True)
        if not (owed_ids := list(owed.values_list("id", flat=True))):
            return
        _plan(project, load_study(project), owed_ids, with_standings=False)


def projects_behind() -> QuerySet[Project]:
    return Project.objects.filter(
        Exists(Question.objects.filter(project=OuterRef("pk"), label_owed=True))
        | Exists(Image.objects.filter(project=OuterRef("pk"), questions_owed=True))
        | Exists(Standing.objects.filter(worker__project=OuterRef("pk"), recount_owed=True))
        | Exists(Worker.objects.filter(project=OuterRef("pk"), voiding_owed=True))
        | Exists(next_pairs.experiments_due().filter(project=OuterRef("pk")))
    )


def _follow_a_voiding(project: Project) -> bool:
    worker = project.workers.filter(voiding_owed=True).first()
    if worker is None:
        return False
    with transaction.atomic():
        changes.lock_project(project)
        worker.lock()
        voiding.follow_voiding(worker)
    return True


def _count_newly_qualified(project: Project) -> bool:
    standing = Standing.objects.filter(worker__project=project, recount_owed=True).first()
    if standing is None:
        return False
    with transaction.atomic():
        changes.lock_project(project)
        standing.worker.lock()
        Standing.objects.filter(pk=standing.pk).update(recount_owed=False)
        waiting = standing.worker.answers.filter(
            status=Answer.Status.SURPLUS, question__state=Question.State.OPEN
        )
        recounts.recount_questions(project, waiting)
    return True


def _write_some_labels(project: Project) -> bool:
    owed = project.questions.filter(label_owed=True).order_by("id")
    if not owed.exists():
        return False
    with transaction.atomic():
        changes.lock_project(project)
        questions = list(owed.select_for_update(no_key=True)[:LABELS_PER_BATCH])
        _write_labels(questions)
    return len(questions) == LABELS_PER_BATCH


def _plan_some_images(project: Project) -> bool:
    owed = project.images.filter(questions_owed=True).order_by("id")
    if not owed.exists():
        return False
    with transaction.atomic():
        changes.lock_project(project)
        study = load_study(project)
        image_ids = list(owed.values_list("id", flat=True)[: planning.images_per_batch(study)])
        has_left_work = _plan(project, study, image_ids) | pairing.follow_seconds(image_ids)
        return has_left_work or len(image_ids) == planning.images_per_batch(study)


def _write_labels(questions: Sequence[Question]) -> None:
    for stage in STAGES.values():
        if its := [question for question in questions if question.stage == stage.name]:
            stage.write_labels(its)
    image_ids = {question.image_id for question in questions}
    derived.derive(image_ids, {question.material_id for question in questions})
    Question.objects.filter(pk__in=[q.pk for q in questions]).update(label_owed=False)
    Image.objects.filter(pk__in=image_ids).update(questions_owed=True)


def _plan(
    project: Project, study: Study, image_ids: Sequence[int], *, with_standings: bool = True
) -> bool:
    """Returns whether it may have left work."""
    guesses.follow_people(image_ids)
    has_new_gold = gold.follow_labels(image_ids, with_standings=with_standings)
    plan = planning.make_plan(project, study, image_ids)
    planning.carry_out(plan)
    Image.objects.filter(pk__in=image_ids).update(questions_owed=False)
    # A question that was judged again may owe a label, and retired gold may reinstate a worker.
    return bool(plan.changed) or has_new_gold
