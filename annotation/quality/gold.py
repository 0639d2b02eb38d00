"""Makes, proposes and retires gold."""

from collections.abc import Collection, Iterator, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.consensus.rules import UNDECIDED, Collect, rule_document
from annotation.models import Gold, Question
from annotation.quality import standing
from annotation.questions.agreement import labelled_by_votes
from annotation.stages import LABELLING_STAGES
from annotation.stages.base import Truth, subject_key
from annotation.stages.fine import NOT_MATERIAL
from common.errors import Refusal
from datasets import changes
from datasets.labels import derived, review
from datasets.models import IN_STUDY, Image, Material, Origin, Project, Region

UNANIMOUS_VOTES = 5


def live_gold(project: Project) -> QuerySet[Gold]:
    return project.golds.filter(retired_at=None)


def candidates(project: Project) -> QuerySet[Question]:
    """Questions on which five or more voters all agreed, and which were never gold."""
    return project.questions.filter(
        ~Exists(Gold.objects.filter(question=OuterRef("pk"))),
        labelled_by_votes(),
        IN_STUDY,
        state=Question.State.DECIDED,
        votes__gte=UNANIMOUS_VOTES,
        dissent=0,
    ).exclude(outcome__in=[NOT_MATERIAL, UNDECIDED])


@transaction.atomic
def make_presence_gold(image: Image, material: Material, *, curator: User) -> Gold:
    changes.lock_project(image.project)
    gold = _make("presence", image, material, None, curator)
    # The curator vouches for it, so no recount may take it back.
    image.presences.filter(material=material).update(by_curator=F("state"))
    derived.derive([image.pk])
    return gold


@transaction.atomic
def make_box_gold(region: Region, *, curator: User) -> Gold:
    """It joins any gold of the same image and material."""
    review.review_region(region, keep=True, curator=curator)
    return _make("clicks", region.image, region.material, None, curator, adding=region)


@transaction.atomic
def make_fine_gold(region: Region, *, curator: User) -> Gold:
    review.review_region(region, keep=True, curator=curator)
    gold = _make("fine", region.image, region.material, region, curator)
    changeable = Region.objects.filter(pk=region.pk, fine_origin__in=[Origin.WORKER, Origin.MODEL])
    changeable.update(fine_origin=Origin.CURATOR)
    return gold


@transaction.atomic
def set_exhaustive(gold: Gold, *, is_exhaustive: bool) -> None:
    """For answers from now on. Exhaustive takes in the material's other regions there."""
    changes.lock_project(gold.project)
    Gold.objects.filter(pk=gold.pk).update(is_exhaustive=is_exhaustive)
    if is_exhaustive:
        question = gold.question
        others = Region.objects.filter(image=question.image, material=question.material_id)
        for region in others.exportable().exclude(origin=Origin.MODEL):
            make_box_gold(region, curator=gold.made_by)


@transaction.atomic
def retire(gold: Gold, *, curator: User | None = None, with_standings: bool = True) -> None:
    """It is shown no more, and answers to it stop counting for or against anyone."""
    changes.lock_project(gold.project)
    if Gold.objects.filter(pk=gold.pk, retired_at=None).update(retired_at=timezone.now()):
        if with_standings:
            standing.forget_gold(gold, curator=curator)
        changes.knowledge_changed(gold.project, Image.objects.filter(pk=gold.question.image_id))


def outdated(image_ids: Collection[int]) -> Iterator[tuple[Gold, Truth | None]]:
    """Live gold whose label has changed, with what the labels say now."""
    live = Gold.objects.filter(question__image__in=image_ids, retired_at=None)
    for gold in live.select_related("question", "project"):
        truth = LABELLING_STAGES[gold.question.stage].truth(gold.question, gold.truth)
        if truth is None or truth.content != gold.truth:
            yield gold, truth


def refuse_if_changed(image_ids: Collection[int]) -> None:
    """No decision may change gold: that clears workers' records, which no undo brings back."""
    for stale, _ in outdated(image_ids):
        question = stale.question
        raise Refusal(
            f"That would change gold: {question.material} in “{question.image}”. "
            "Nothing was changed. Retire it first, under Quality."
        )


def follow_labels(image_ids: Sequence[int], *, with_standings: bool) -> bool:
    """Replace gold whose label has changed, and say if there was any. Take the project's lock."""
    for gold, truth in (changed := list(outdated(image_ids))):
        retire(gold, with_standings=with_standings)
        if truth:
            gold.pk, gold.truth, gold.group = None, truth.content, truth.group
            gold.save(force_insert=True)
    return bool(changed)


def _make(
    stage: str,
    image: Image,
    material: Material,
    region: Region | None,
    curator: User,
    *,
    adding: Region | None = None,
) -> Gold:
    # An imported label was never a question.
    question, _ = Question.objects.get_or_create(
        project=image.project,
        stage=stage,
        subject_key=subject_key(image.pk, material.pk, region.pk if region else None),
        defaults={
            "image": image,
            "material": material,
            "region": region,
            "rule": rule_document(Collect(0)),
            "state": Question.State.CANCELLED,
            "needed": 0,
        },
    )
    refuse_if_changed([image.pk])
    gold = question.golds.filter(retired_at=None).first()
    gold = gold or Gold(project=image.project, question=question, made_by=curator, truth={})
    chosen = {"region_ids": [*gold.truth.get("region_ids", []), adding.pk]} if adding else {}
    truth = LABELLING_STAGES[stage].truth(question, chosen)
    if truth is None:
        raise Refusal("Only a settled label can be gold. Decide it first.")
    gold.truth, gold.group = truth.content, truth.group
    gold.save()
    changes.knowledge_changed(image.project, Image.objects.filter(pk=image.pk))
    return gold
