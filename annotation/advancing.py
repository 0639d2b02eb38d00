"""Moves a study on: decided questions become labels, and labels open the next questions."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation import planning, recounting
from annotation.models import Answer, Question, Standing
from annotation.quality import gold
from annotation.stages import STAGES
from datasets import changes, guesses
from datasets.models import Image, Project
from datasets.study.storing import load_study

LABELS_PER_BATCH = 500


def advance_one_batch(project: Project) -> bool:
    """Short, so that no vote waits long behind it. Returns whether it may have left work.

    Answers that come in meanwhile do not count as that: they bring their own message.
    """
    return any([_count_newly_qualified(project), _write_labels(project), _plan_questions(project)])


def catch_up(project: Project) -> None:
    while advance_one_batch(project):
        pass


def projects_behind() -> QuerySet[Project]:
    return Project.objects.filter(
        Exists(Question.objects.filter(project=OuterRef("pk"), label_owed=True))
        | Exists(Image.objects.filter(project=OuterRef("pk"), questions_owed=True))
        | Exists(Standing.objects.filter(worker__project=OuterRef("pk"), recount_owed=True))
    )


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
        recounting.recount_questions(project, waiting)
    return True


def _write_labels(project: Project) -> bool:
    owed = project.questions.filter(label_owed=True).order_by("id")
    if not owed.exists():
        return False
    with transaction.atomic():
        changes.lock_project(project)
        questions = list(owed.select_for_update(no_key=True)[:LABELS_PER_BATCH])
        for stage in STAGES.values():
            if its := [question for question in questions if question.stage == stage.name]:
                stage.write_labels(its)
        Question.objects.filter(pk__in=[q.pk for q in questions]).update(label_owed=False)
        Image.objects.filter(pk__in={q.image_id for q in questions}).update(questions_owed=True)
    return len(questions) == LABELS_PER_BATCH


def _plan_questions(project: Project) -> bool:
    owed = project.images.filter(questions_owed=True).order_by("id")
    if not owed.exists():
        return False
    with transaction.atomic():
        changes.lock_project(project)
        study = load_study(project)
        image_ids = list(owed.values_list("id", flat=True)[: planning.images_per_batch(study)])
        guesses.retire_displaced(image_ids)
        has_new_gold = gold.follow_labels(image_ids)
        plan = planning.make_plan(project, study, image_ids)
        planning.carry_out(plan)
        Image.objects.filter(pk__in=image_ids).update(questions_owed=False)
    # A question that was judged again may owe a label, and retired gold may reinstate a worker.
    return len(image_ids) == planning.images_per_batch(study) or bool(plan.changed) or has_new_gold
