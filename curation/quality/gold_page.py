"""One stage's gold: what there is, what is proposed, and what else could be chosen."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.consensus.rules import PRESENT, YES
from annotation.models import Answer, Gold, Question
from annotation.quality import admission, gold
from annotation.stages import VOTED_STAGE_NAMES
from annotation.stages.base import Stage, subject_key
from annotation.stages.fine import NOT_MATERIAL
from curation.common.cards import Card, action, choice_names, describe_tally, region_at
from curation.common.drawing import DRAWING_NEEDS
from curation.common.remembering import shortlisted
from datasets.models import IN_STUDY, Material, Origin, Presence, Project, Region

PROPOSALS_SHOWN = 12
CARDS_PER_PAGE = 36


def gold_context(
    project: Project, stage: Stage, material: Material | None, page_number: str | None
) -> dict[str, Any]:
    names = choice_names(project)
    of_material = {"material": material} if material else {}
    live = gold.live_gold(project).filter(question__stage=stage.name)
    counts = live.values_list("question__material", "group").annotate(Count("id"))

    shown = live.filter(**{f"question__{key}": value for key, value in of_material.items()})
    shown = shown.annotate(
        asked=Count("answers__is_right"), right=Count("answers", filter=Q(answers__is_right=True))
    ).select_related("question__image", "question__material", "question__region")
    page = Paginator(shown.order_by("-id"), CARDS_PER_PAGE).get_page(page_number)

    proposals = gold.candidates(project).filter(stage=stage.name, **of_material)
    proposals = proposals.select_related("image", "material", "region").order_by("turn", "id")
    # Most unanimous votes are for "absent", and gold needs as many of the other kind.
    proposed = [*shortlisted(project, proposals.filter(outcome=PRESENT))[: PROPOSALS_SHOWN // 2]]
    proposed += shortlisted(project, proposals.exclude(outcome=PRESENT))[
        : PROPOSALS_SHOWN - len(proposed)
    ]
    proposed_cards, own_cards, other_cards = _each_once(
        [
            _offer(
                project, q.stage, q, names.get(q.outcome, q.outcome), describe_tally(q.tally, names)
            )
            for q in proposed
        ],
        _own_answers(project, stage, of_material, names),
        _recently_settled(project, stage.name, of_material),
    )
    return {
        "lacking": admission.gold_lacking(project, stage, project.rules),
        "coverage": _coverage(project, stage, {(pk, group): n for pk, group, n in counts}),
        "page": page,
        "gold_cards": [_gold_card(project, each, names) for each in page],
        "proposed_cards": proposed_cards,
        "own_cards": own_cards,
        "other_cards": other_cards,
    }


def curators_answers(project: Project) -> QuerySet[Answer]:
    """Curators' own votes, which give the first gold, before any crowd."""
    return Answer.objects.filter(
        worker__project=project,
        worker__user__isnull=False,
        status=Answer.Status.COUNTED,
        question__stage__in=VOTED_STAGE_NAMES,
    ).exclude(choice=NOT_MATERIAL)


def _each_once(*sections: list[Card]) -> list[list[Card]]:
    """A label may be proposed, answered by two curators and recently settled, all at once."""
    firsts: dict[object, Card] = {}
    return [
        [card for card in cards if firsts.setdefault(card.subject, card) is card]
        for cards in sections
    ]


def _own_answers(
    project: Project, stage: Stage, of_material: dict[str, Material], names: dict[str, str]
) -> list[Card]:
    questions = project.questions.filter(
        stage=stage.name, state=Question.State.OPEN, golds=None, **of_material
    )
    answers = curators_answers(project).filter(question__in=questions).order_by("-id")
    answers = answers.select_related("question__image", "question__material", "question__region")
    shown = [*answers.filter(choice=YES)[: PROPOSALS_SHOWN // 2]]
    shown += answers.exclude(choice=YES)[: PROPOSALS_SHOWN - len(shown)]
    return [
        Card(
            answer.question.image,
            answer.question.region,
            f"{answer.question.material}: {names[answer.choice]}",
            actions=[action("Make gold", "gold-answer", project, answer.pk)],
            subject=_key_of(answer.question),
        )
        for answer in shown
    ]


def _coverage(
    project: Project, stage: Stage, counts: dict[tuple[int, str], int]
) -> list[tuple[Material, str]]:
    def summary(material: Material) -> str:
        by_class = dict.fromkeys(stage.gold_classes, 0)
        for (pk, group), count in counts.items():
            by_class[stage.gold_class(group)] += count * (pk == material.pk)
        if len(by_class) == 1:
            return str(sum(by_class.values()))
        return ", ".join(f"{count} {name}" for name, count in by_class.items())

    return [(material, summary(material)) for material in project.materials.live()]


def _gold_card(project: Project, each: Gold, names: dict[str, str]) -> Card:
    question, asked, right = each.question, each.asked, each.right  # type: ignore[attr-defined]
    card = Card(question.image, question.region, question.material.name)
    card.note = f"{right} of {asked} right" if asked else "Not answered yet"
    if each.is_revealed:
        card.note = "In the tutorial"
    # When most people miss it, the gold is the likelier to be wrong.
    card.is_wrong = asked >= gold.UNANIMOUS_VOTES and right < asked / 2
    card.actions.append(action("Retire", "retire-gold", project, each.pk))

    boxes = each.truth.get("boxes")
    if not boxes:
        card.title += f": {names[each.group]}"
        return card
    card.region = region_at(question.image, question.material, [boxes[0][:2], boxes[0][2:]])
    card.region.extreme_points = None
    if each.is_exhaustive:
        card.title += f": all {len(boxes)} boxed"
        card.actions.append(action("Not exhaustive", "gold-partial", project, each.pk))
    else:
        card.title += f": {len(boxes)} boxed"
        card.actions.append(action("Exhaustive", "gold-exhaustive", project, each.pk))
    return card


def _offer(
    project: Project, stage: str, subject: Presence | Region | Question, label: str, note: str = ""
) -> Card:
    region = subject if isinstance(subject, Region) else getattr(subject, "region", None)
    ids = [region.pk] if region else [subject.image_id, subject.material_id]
    title = f"{subject.material}: {label}" if label else subject.material.name
    make = action("Make gold", f"gold-{stage}", project, *ids)
    return Card(subject.image, region, title, note, [make], subject=_key_of(subject))


def _key_of(subject: Presence | Region | Question) -> str:
    region_id = subject.pk if isinstance(subject, Region) else getattr(subject, "region_id", None)
    return subject_key(subject.image_id, subject.material_id, region_id)


def _recently_settled(project: Project, stage: str, of_material: dict[str, Material]) -> list[Card]:
    was_gold = Gold.objects.filter(
        question__stage=stage,
        question__image=OuterRef("image"),
        question__material=OuterRef("material"),
    )
    if stage == "presence":
        known = Presence.objects.filter(
            ~Exists(was_gold), IN_STUDY, image__project=project, **of_material
        ).select_related("image", "material")
        return [
            _offer(project, stage, presence, state, describe_tally(presence.votes, {}))
            for state in (Presence.State.PRESENT, Presence.State.ABSENT)
            for presence in known.filter(state=state).order_by("-id")[: PROPOSALS_SHOWN // 2]
        ]

    regions = Region.objects.filter(project=project, **of_material).exportable()
    regions = regions.exclude(origin=Origin.MODEL)
    if stage == "fine":
        regions = regions.filter(fine_label__retired=False).exclude(fine_origin=Origin.MODEL)
        was_gold = was_gold.filter(question__region=OuterRef("pk"))
    regions = regions.filter(~Exists(was_gold)).select_related(*DRAWING_NEEDS).order_by("-id")
    return [
        _offer(project, stage, region, str(region.fine_label) if stage == "fine" else "")
        for region in regions[:PROPOSALS_SHOWN]
    ]
