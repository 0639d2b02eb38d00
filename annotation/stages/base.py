"""A stage is one kind of asking. Its page is a template, a script and a style sheet of its name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.consensus.rules import Rule, Tally
from annotation.models import Gold, Question
from datasets.images.tiles import describe_pyramid
from datasets.models import Project
from datasets.study.rules import Rules, StageRules, UntestedRules
from datasets.study.taxonomy import Study

ANY_CLASS = "any"


def subject_key(image_id: int, material_id: int, region_id: int | None = None) -> str:
    return f"region:{region_id}" if region_id else f"image:{image_id}:material:{material_id}"


@dataclass(frozen=True)
class Subject:
    """Something that a stage wants asked."""

    image_id: int
    material_id: int
    rule: Rule
    region_id: int | None = None
    times_reasked: int = 0
    # If given, batches are asked in order, each one shuffled.
    batch: int | None = None
    trial_id: int | None = None

    @property
    def key(self) -> str:
        if self.trial_id:
            return f"trial:{self.trial_id}"
        key = subject_key(self.image_id, self.material_id, self.region_id)
        return f"{key}:again:{self.times_reasked}" if self.times_reasked else key


@dataclass(frozen=True)
class Reply:
    """A checked answer: what is stored, and the vote that it amounts to."""

    content: dict[str, Any]
    choice: str


@dataclass(frozen=True)
class Truth:
    content: dict[str, Any]
    group: str


@dataclass(frozen=True)
class Grade:
    """An answer against gold. With no score, it tells nothing about the worker."""

    score: float | None
    is_right: bool | None
    explanation: str
    # For a tutorial to draw, as [x0, y0, x1, y1].
    right_boxes: list[list[float]] = field(default_factory=list)
    own_boxes: list[list[float]] = field(default_factory=list)


class Stage(ABC):
    name: str
    title: str
    # For someone who is deciding whether to take the work.
    pitch: str
    # For each answer, until the project has times of its own.
    assumed_seconds: float
    one_material_per_page = False
    # Accuracy is balanced over these groups of gold.
    gold_classes: tuple[str, ...] = (ANY_CLASS,)
    # Whether other votes check a worker well enough that they may start before there is gold.
    is_voted_on = True

    def rules_in(self, rules: Rules) -> StageRules | UntestedRules:
        """Its page size, pace and test: the study's section of its name."""
        section: StageRules | UntestedRules = getattr(rules, self.name)
        return section

    @abstractmethod
    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        """All that the study wants asked about these images, answered or not. Only reads."""

    @abstractmethod
    def workers_needed(self, project: Project) -> int:
        """The most different people that one question can take."""

    def most_boxes(self, rules: Rules) -> int:
        """In one answer. If any, its content is {"instances": [...]} and each can earn a bonus."""
        return 0

    def real_share(self, rules: Rules) -> float:
        """The share of a page that is not gold."""
        return 1

    @abstractmethod
    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        """The page's items. They hold no id of a question or image, and nobody's answer."""

    @abstractmethod
    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        """Check an answer against the item as it was shown. Raises ValueError with the cause."""

    def describe(self, content: dict[str, Any]) -> str:
        """An answer in a few words, where its choice would say nothing to a curator."""
        return ""

    def interpret(self, outcome: str, tally: Tally) -> str:
        """A rule's outcome in this stage's own terms."""
        return outcome

    @abstractmethod
    def write_labels(self, questions: Sequence[Question]) -> None:
        """Make the labels match these outcomes; an empty outcome takes the label back.

        Safe to repeat, and never overrides a curator or an import. The caller then derives.
        """

    def gold_class(self, group: str) -> str:
        return group if group in self.gold_classes else ANY_CLASS


class LabellingStage(Stage):
    """One that every study has, and whose settled labels can be made gold to test workers on."""

    def real_share(self, rules: Rules) -> float:
        return 1 - rules.quality.gold_rate

    @abstractmethod
    def truth(self, question: Question, chosen: dict[str, Any]) -> Truth | None:
        """The right answer according to the labels now, or None if they give none.

        `chosen` is an earlier truth, for a stage in which gold is only some of the labels.
        """

    @abstractmethod
    def grade(self, reply: Reply, gold: Gold, item: dict[str, Any], rules: Rules) -> Grade: ...


def base_item(question: Question) -> dict[str, Any]:
    material = question.material
    return {
        "material": {"name": material.name, "description": material.description},
        "image": describe_pyramid(question.image.size_wh),
    }
