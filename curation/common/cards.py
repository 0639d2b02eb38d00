"""A picture with a caption and buttons: the unit of the review, gold and worker pages."""

from dataclasses import dataclass, field

from django.urls import reverse

from annotation.consensus.rules import NO, YES, Tally
from annotation.models import Answer
from annotation.stages import STAGES
from annotation.stages.fine import NOT_MATERIAL
from curation.common.drawing import DrawnRegion
from datasets.geometry import Points, box_around
from datasets.models import FineLabel, Image, Material, Project, Region


@dataclass(frozen=True)
class Action:
    label: str
    url: str


@dataclass
class Card:
    """It shows the region in its surroundings, or else the whole image."""

    image: Image
    region: Region | None
    title: str
    note: str = ""
    actions: list[Action] = field(default_factory=list)
    is_wrong: bool = False
    # The same on cards that are about the same label.
    subject: str = ""

    @property
    def drawn(self) -> DrawnRegion | None:
        return DrawnRegion(self.region) if self.region else None


def action(label: str, route: str, project: Project, *ids: int | str) -> Action:
    return Action(label, reverse(route, args=[project.slug, *ids]))


def region_at(image: Image, material: Material, points: Points) -> Region:
    """Never saved: a box that is only to be drawn."""
    region = Region(image=image, material=material, extreme_points=points)
    region.x0, region.y0, region.x1, region.y1 = box_around(points)
    return region


def choice_names(project: Project) -> dict[str, str]:
    labels = FineLabel.objects.filter(material__project=project).values_list("id", "name")
    names = {str(pk): name for pk, name in labels}
    return names | {YES: "yes", NO: "no", NOT_MATERIAL: "not this material"}


def describe_tally(tally: Tally, names: dict[str, str]) -> str:
    most_first = sorted(tally.items(), key=lambda item: -item[1])
    return ", ".join(f"{count} {names.get(choice, choice)}" for choice, count in most_first)


def answer_cards(answer: Answer, names: dict[str, str]) -> list[Card]:
    """One for each box of a clicks answer; one for any other."""
    question = answer.question
    title, note = question.material.name, _standing_of(answer, names)
    regions = [question.region]
    if described := STAGES[question.stage].describe(answer.content):
        return [Card(question.image, question.region, f"{title}: {described}")]
    if "instances" not in answer.content:
        title += f": {names.get(answer.choice, answer.choice)}"
    elif instances := answer.content["instances"]:
        regions = [region_at(question.image, question.material, points) for points in instances]
    else:
        title += ": there is none"
    is_wrong = answer.is_right is False
    return [Card(question.image, region, title, note, is_wrong=is_wrong) for region in regions]


def _standing_of(answer: Answer, names: dict[str, str]) -> str:
    if answer.gold_id is None:
        if answer.status == Answer.Status.COUNTED and "instances" not in answer.content:
            return f"Votes: {describe_tally(answer.question.tally, names)}"
        return (
            "Not counted" if answer.status == Answer.Status.SURPLUS else answer.status.capitalize()
        )
    if answer.score is None:
        return "Gold, not scored"
    overlap = f", IoU {answer.score:.2f}" if "instances" in answer.content else ""
    return f"Gold: {'right' if answer.is_right else 'wrong'}{overlap}"
