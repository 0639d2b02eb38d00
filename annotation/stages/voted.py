"""Stages in which each answer is a vote for one of some options.

Such a stage says what its options are and where its label is kept. Gold, disputes, agreement,
history and rehearsal follow from that.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import CharField, Q, QuerySet, Value, prefetch_related_objects
from django.db.models.expressions import Combinable

from annotation.consensus.rules import UNDECIDED
from annotation.models import Gold, Question
from annotation.stages.base import Content, Grade, Item, Labelled, Reply, Stage, Truth, base_item
from annotation.stages.simulation import Manner, Scene, Score
from datasets.models import Material, Presence, Project, Region
from datasets.study.rules import Rules


@dataclass(frozen=True)
class Option:
    id: str
    name: str
    description: str = ""
    # On the worker's page. By default, its number.
    key: str = ""


class Label(NamedTuple):
    """As it stands. It has no `choice` if it is unknown or in doubt, or has left the dataset."""

    choice: str | None
    words: str
    origin: str


class VotedStage(Stage):
    is_voted_on = True
    # With "{material}" in it.
    prompt: str
    # The last is the one that says no. Empty if each material has its own: see `options_for`.
    options: tuple[Option, ...] = ()
    # The most judgements that a curator is asked for, in all.
    most_lessons = 30

    def options_for(self, material: Material) -> Sequence[Option]:
        return self.options

    def content_for(self, choice: str) -> Content:
        return {"label": choice}

    def choice_in(self, content: Content) -> str:
        return str(content["label"])

    def choice_behind(self, outcome: str) -> str:
        """The vote that an outcome stands for."""
        return outcome

    @abstractmethod
    def label_of(self, row: Labelled) -> Label: ...

    @abstractmethod
    def labelled_by_votes(self) -> Q:
        """Its questions whose label is still the voters': no curator has overruled it."""

    def vouched_choice(self) -> Combinable:
        """For a question: the choice that a curator or an import stands behind, or null."""
        return Value(None, CharField())

    def store_probability(self, questions: QuerySet[Question], probability: float) -> None:
        """Beside their labels, for export."""

    def true_choice(self, row: Labelled, scene: Scene) -> str:
        """For a rehearsal."""
        raise NotImplementedError

    def row_of(self, question: Question) -> Labelled:
        """A presence that nothing is known of is not saved."""
        if question.region_id:
            return Region.objects.select_related("material", "fine_label").get(questions=question)
        pair = {"image_id": question.image_id, "material_id": question.material_id}
        return Presence.objects.filter(**pair).first() or Presence(**pair)

    def choice_names(self, project: Project) -> dict[str, str]:
        return {option.id: option.name.lower() for option in self.options}

    def describe(self, question: Question, content: Content, names: Mapping[str, str]) -> str:
        choice = self.choice_in(content)
        return names.get(choice, choice)

    def can_be_gold(self, choice: str) -> bool:
        return choice != UNDECIDED

    def offer(self, row: Labelled) -> Content | None:
        choice = self._asks_about(row) and self.label_of(row).choice
        return self.content_for(choice) if choice and self.can_be_gold(choice) else None

    def truth(self, question: Question, vouched: Content) -> Truth | None:
        content = self.offer(self.row_of(question))
        return Truth(content, self.choice_in(content)) if content else None

    def simulate(self, question: Question, item: Item, scene: Scene, manner: Manner) -> Content:
        choices = [option.id for option in self.options_for(question.material)]
        if manner.spam_habit:
            return self.content_for(manner.spam(choices))
        right = self.true_choice(_subject_of(question), scene)
        others = [choice for choice in choices if choice != right]
        return self.content_for(right if manner.is_right() else manner.pick(others))

    def rehearsal_gold(self, row: Labelled, scene: Scene) -> Content | None:
        choice = self._asks_about(row) and self.true_choice(row, scene)
        return self.content_for(choice) if choice and self.can_be_gold(choice) else None

    def score(self, decided: QuerySet[Question], scenes: Mapping[int, Scene]) -> Score:
        right = given = found = there = 0
        for question in decided:
            choice = self.choice_behind(question.outcome)
            truly = self.true_choice(_subject_of(question), scenes[question.image_id])
            is_there = truly != self.options_for(question.material)[-1].id
            given += self.can_be_gold(choice)
            right += self.can_be_gold(choice) and choice == truly
            there += is_there
            found += is_there and choice == truly
        return Score(right, given, found, there)

    def _asks_about(self, row: Labelled) -> bool:
        return isinstance(row, Region) == self.asks_about_regions


class RegionChoiceStage(VotedStage):
    """It shows a region's box beside the options, and needs no page of its own."""

    asks_about_regions = True
    template = "work/stages/region_choice.html"
    script = "region-choice"

    @property
    def around_material(self) -> list[str]:
        return self.prompt.split("{material}")

    @property
    def shown_options(self) -> list[dict[str, str]]:
        return [vars(option) for option in self.options]

    def show(self, questions: Sequence[Question], rules: Rules) -> list[Item]:
        prefetch_related_objects(list(questions), "region")
        return [base_item(q) | {"box": list(q.region.box_xyxy)} for q in questions if q.region]

    def check(self, content: Content, item: Item) -> Reply:
        choices = [option.id for option in self.options]
        if content.get("label") not in choices:
            raise ValueError(f"label must be {' or '.join(map(repr, choices))}")
        return Reply(self.content_for(content["label"]), content["label"])

    def grade(self, reply: Reply, gold: Gold, item: Item, rules: Rules) -> Grade:
        shown = {option["id"]: option for option in item.get("options", self.shown_options)}
        if not (right := shown.get(gold.group)):
            return Grade(None, None, "Its label has left the study.")
        is_right = reply.choice == gold.group
        text = f"This is “{right['name']}”. {right['description']}"
        if not is_right:
            text += f" You said “{shown[reply.choice]['name']}”."
        return Grade(float(is_right), is_right, text, [item["box"]])


def _subject_of(question: Question) -> Labelled:
    """With no label, and so with no query."""
    return question.region or Presence(material=question.material)
