"""What a change to the study would do to the questions, before it is made."""

from dataclasses import dataclass

from annotation import planning
from annotation.models import Question
from annotation.stages import STAGES
from datasets.models import Project
from datasets.study.taxonomy import Study

MAX_EXAMPLES = 12


@dataclass
class Effect:
    title: str
    reopened: int = 0
    settled: int = 0
    relabelled: int = 0
    added: int = 0
    cancelled: int = 0


@dataclass
class Preview:
    effects: list[Effect]
    reopened_examples: list[Question]

    @property
    def reopened(self) -> int:
        return sum(effect.reopened for effect in self.effects)


def preview_study(project: Project, study: Study) -> Preview:
    """Direct effects only, not those on later stages. The study's labels must be identified."""
    effects = {name: Effect(stage.title) for name, stage in STAGES.items()}
    example_ids = []
    image_ids = list(project.images.order_by("id").values_list("id", flat=True))
    step = planning.images_per_batch(study)
    for start in range(0, len(image_ids), step):
        plan = planning.make_plan(project, study, image_ids[start : start + step])
        for question in plan.new:
            effects[question.stage].added += 1
        for stage in plan.unwanted.values():
            effects[stage].cancelled += 1

        questions = list(Question.objects.filter(pk__in=plan.rules))
        before = {question.pk: (question.state, question.outcome) for question in questions}
        planning.rejudge(plan, questions)
        for question in questions:
            effect, (state, outcome) = effects[question.stage], before[question.pk]
            if outcome and not question.outcome:
                effect.reopened += 1
                example_ids.append(question.pk)
            elif outcome:
                effect.relabelled += outcome != question.outcome
            elif question.outcome:
                effect.settled += 1
            else:
                effect.added += state == Question.State.CANCELLED

    examples = Question.objects.filter(pk__in=example_ids[:MAX_EXAMPLES])
    return Preview(list(effects.values()), list(examples.select_related("image", "material")))
