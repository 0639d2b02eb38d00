"""What a curator could make gold in one stage, and making it so."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotation.models import Answer, Gold, Question
from annotation.quality import gold
from annotation.stages import STAGES
from annotation.stages.base import Labelled, Stage
from annotation.stages.voted import VotedStage
from common.errors import Refusal
from curation.common.cards import OF_QUESTION, describe_tally
from curation.common.remembering import shortlisted
from curation.review.decisions import deciding
from datasets.labels.history import Decider
from datasets.models import Material, Presence, Project, Region

OFFERS_FOR_A_REASON = 12
# A large project is searched whole only if so many of its labels hold too few offers.
LABELS_TRIED_FIRST = 5000


class Reason(StrEnum):
    UNANIMOUS = "unanimous"
    CURATORS_ANSWER = "curators_answer"
    SETTLED = "settled"


@dataclass(frozen=True)
class Offer:
    reason: Reason
    # The label or the answer that a curator would vouch for.
    basis: Labelled | Answer
    words: str
    note: str = ""

    @property
    def about(self) -> Labelled | Question:
        return self.basis.question if isinstance(self.basis, Answer) else self.basis

    @property
    def region(self) -> Region | None:
        return self.about if isinstance(self.about, Region) else getattr(self.about, "region", None)


def offers(project: Project, stage: Stage, material: Material | None = None) -> list[Offer]:
    """Each label once, though it may be unanimous, a curator's answer and settled all together."""
    names, only = stage.choice_names(project), {"material": material} if material else {}
    firsts: dict[tuple[int, int, Region | None], Offer] = {}
    for find in (_unanimous, _curators_answers, _recently_settled):
        for offer in find(project, stage, only, names):
            firsts.setdefault((offer.about.image_id, offer.about.material_id, offer.region), offer)
    return list(firsts.values())


def stage_named(name: str) -> Stage:
    if name not in STAGES:
        raise Http404(f"The stages are: {', '.join(STAGES)}.")
    return STAGES[name]


def find_basis(
    project: Project,
    *,
    answer: int | None = None,
    region: int | None = None,
    image: int | None = None,
    material: Material | None = None,
) -> Labelled | Answer:
    """The first of these that is given."""
    if answer:
        return get_object_or_404(gold.curators_answers(project), pk=answer)
    if region:
        return get_object_or_404(project.regions, pk=region)
    if not (image and material):
        raise Refusal("Give an answer, a region, or an image and a material.")
    pair = {"image": get_object_or_404(project.images, pk=image), "material": material}
    return Presence.objects.filter(**pair).first() or Presence(**pair)


def make_gold(by: Decider, basis: Labelled | Answer, stage: str = "") -> Gold:
    """It cannot be undone as a decision: retiring it also clears workers' records of it."""
    about = basis.question if isinstance(basis, Answer) else basis
    with deciding(by, [about.image_id], is_undoable=False):
        if not isinstance(basis, Answer):
            return gold.from_label(stage_named(stage), basis, curator=by.curator)
        if stage not in ("", basis.question.stage):
            raise Refusal(f"That answer is from the stage “{basis.question.stage}”.")
        return gold.from_answer(basis, curator=by.curator)


def _unanimous(
    project: Project, stage: Stage, only: dict[str, Material], names: dict[str, str]
) -> Iterator[Offer]:
    if not isinstance(stage, VotedStage):
        return
    agreed = gold.unanimous(project, stage).filter(**only).order_by("turn", "id")
    some_images = _images_by_chance(project)
    # Most unanimous votes are noes, and gold needs as many of each class.
    for pool in _by_class(stage, agreed, "tally__has_key"):
        share = _share(len(stage.gold_classes))
        quickly = _if_enough(project, pool.filter(image__in=some_images), share)
        for question in quickly or shortlisted(project, pool)[:share]:
            row = stage.row_of(question)
            if content := stage.offer(row):
                words = stage.describe(question, content, names)
                yield Offer(Reason.UNANIMOUS, row, words, describe_tally(question.tally, names))


def _curators_answers(
    project: Project, stage: Stage, only: dict[str, Material], names: dict[str, str]
) -> Iterator[Offer]:
    questions = Question.objects.filter(
        pk=OuterRef("question"), stage=stage.name, golds=None, **only
    )
    # One that is decided is offered by its label, if it has one.
    questions = questions.filter(state=Question.State.OPEN) if stage.sets_labels else questions
    answers = gold.curators_answers(project).filter(Exists(questions)).order_by("-id")
    for pool in _by_class(stage, answers.select_related(*OF_QUESTION), "choice"):
        for answer in pool[: _share(len(stage.gold_classes))]:
            if stage.can_be_gold(answer.choice):
                words = stage.describe(answer.question, answer.content, names)
                yield Offer(Reason.CURATORS_ANSWER, answer, words)


def _recently_settled(
    project: Project, stage: Stage, only: dict[str, Material], names: dict[str, str]
) -> Iterator[Offer]:
    same = {"question__image": OuterRef("image"), "question__material": OuterRef("material")}
    same |= {"question__region": OuterRef("pk")} if stage.asks_about_regions else {}
    was_gold = Exists(Gold.objects.filter(question__stage=stage.name, **same))
    pools = stage.labelled(project)
    for pool in pools:
        latest, share = pool.filter(**only).order_by("-id"), _share(len(pools))
        free = latest.filter(~was_gold).select_related("image", "material")
        newest = pool.model.objects.order_by("-id").values("id")[:LABELS_TRIED_FIRST]
        quickly = _if_enough(project, free.filter(pk__in=newest), share)
        for row in quickly or shortlisted(project, free, first_of=latest)[:share]:
            words = stage.label_of(row).words if isinstance(stage, VotedStage) else ""
            yield Offer(Reason.SETTLED, row, words, describe_tally(getattr(row, "votes", {}), {}))


def _images_by_chance(project: Project) -> QuerySet[Any, Any]:
    count = LABELS_TRIED_FIRST // max(project.materials.count(), 1) + 1
    return project.images.order_by("sha256").values("id")[:count]


def _if_enough(project: Project, rows: QuerySet[Any], count: int) -> list[Any]:
    found = list(rows[:count]) if project.is_large else []
    return found if len(found) == count else []


def _by_class(stage: Stage, rows: QuerySet[Any], lookup: str) -> list[QuerySet[Any]]:
    if len(stage.gold_classes) == 1:
        return [rows]
    return [rows.filter(**{lookup: name}) for name in stage.gold_classes]


def _share(pools: int) -> int:
    return OFFERS_FOR_A_REASON // pools


def set_exhaustive(by: Decider, boxes: Gold, *, is_exhaustive: bool) -> None:
    with deciding(by, [boxes.question.image_id], is_undoable=False):
        gold.set_exhaustive(boxes, is_exhaustive=is_exhaustive)
