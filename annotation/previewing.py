"""What a change would do to the questions, before it is made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    """Direct effects only, not those on later stages."""

    effects: list[Effect]
    reopened_examples: list[Question]

    @property
    def reopened(self) -> int:
        return sum(effect.reopened for effect in self.effects)


class PreviewBuilder:
    def __init__(self) -> None:
        self.effects = {name: Effect(stage.title) for name, stage in STAGES.items()}
        self.reopened_ids: list[int] = []

    @contextmanager
    def watching(self, questions: Sequence[Question]) -> Iterator[None]:
        """Counts what the block does to these questions in memory."""
        before = [(question.state, question.outcome) for question in questions]
        yield
        for question, (state, outcome) in zip(questions, before, strict=True):
            effect = self.effects[question.stage]
            if outcome and not question.outcome:
                effect.reopened += 1
                self.reopened_ids.append(question.pk)
            elif outcome:
                effect.relabelled += outcome != question.outcome
            elif question.outcome:
                effect.settled += 1
            else:
                effect.added += state == Question.State.CANCELLED

    def build(self) -> Preview:
        examples = Question.objects.filter(pk__in=self.reopened_ids[:MAX_EXAMPLES])
        return Preview([*self.effects.values()], [*examples.select_related("image", "material")])


def preview_study(project: Project, study: Study) -> Preview:
    """The study's labels must have been identified."""
    builder = PreviewBuilder()
    image_ids = list(project.images.order_by("id").values_list("id", flat=True))
    step = planning.images_per_batch(study)
    for start in range(0, len(image_ids), step):
        plan = planning.make_plan(project, study, image_ids[start : start + step])
        for question in plan.new:
            builder.effects[question.stage].added += 1
        for stage in plan.unwanted.values():
            builder.effects[stage].cancelled += 1
        questions = list(Question.objects.filter(pk__in=plan.changed))
        with builder.watching(questions):
            planning.rejudge(plan, questions)
    return builder.build()
