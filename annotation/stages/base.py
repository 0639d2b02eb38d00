"""A stage is one kind of asking. Its page is static/work/stages/<name>.js."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.consensus.rules import Rule
from annotation.models import Question, Worker
from datasets.models import Material
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study
from datasets.tiles import describe_pyramid


@dataclass(frozen=True)
class Subject:
    """Something that a stage wants asked."""

    image_id: int
    material_id: int
    rule: Rule
    region_id: int | None = None

    @property
    def key(self) -> str:
        if self.region_id:
            return f"region:{self.region_id}"
        return f"image:{self.image_id}:material:{self.material_id}"


@dataclass(frozen=True)
class Reply:
    """A checked answer: what is stored, and the vote that it amounts to."""

    content: dict[str, Any]
    choice: str


class Stage(ABC):
    name: str
    title: str
    one_material_per_page = False

    @abstractmethod
    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        """All that the study wants asked about these images, answered or not. Only reads."""

    @abstractmethod
    def page_size(self, rules: Rules) -> int: ...

    @abstractmethod
    def workers_needed(self, rules: Rules) -> int:
        """The most different people that one question can take."""

    def admits(self, worker: Worker, rules: Rules) -> bool:
        return True

    @abstractmethod
    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        """The page's items. They hold no id of a question or image, and nobody's answer."""

    @abstractmethod
    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        """Check an answer against the item as it was shown. Raises ValueError with the cause."""

    @abstractmethod
    def write_labels(self, questions: Sequence[Question]) -> None:
        """Make the labels match these outcomes; an empty outcome takes the label back.

        Safe to repeat, and never overrides a curator or an import.
        """


def base_item(question: Question) -> dict[str, Any]:
    return {
        "material": _describe_material(question.material),
        "image": describe_pyramid(question.image.size_wh),
    }


def _describe_material(material: Material) -> dict[str, str]:
    return {"name": material.name, "description": material.description}
