"""One stage's gold: what there is, what is proposed, and what else could be chosen."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q

from annotation.consensus.rules import PRESENT
from annotation.models import Gold, Question
from annotation.quality import admission, gold
from annotation.stages.base import Stage
from curation.cards import Card, action, choice_names, describe_tally, region_at
from curation.drawing import DRAWING_NEEDS
from datasets.models import Material, Presence, Project, Region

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
    proposed = [*proposals.filter(outcome=PRESENT)[: PROPOSALS_SHOWN // 2]]
    proposed += proposals.exclude(outcome=PRESENT)[: PROPOSALS_SHOWN - len(proposed)]
    return {
        "lacking": admission.gold_lacking(project, stage, project.rules),
        "coverage": _coverage(project, stage, {(pk, group): n for pk, group, n in counts}),
        "page": page,
        "gold_cards": [_gold_card(project, each, names) for each in page],
        "proposed_cards": [_proposal_card(project, question, names) for question in proposed],
        "other_cards": _other_cards(project, stage, of_material),
    }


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

    return [(material, summary(material)) for material in project.materials.filter(retired=False)]


def _gold_card(project: Project, each: Gold, names: dict[str, str]) -> Card:
    question, asked, right = each.question, each.asked, each.right  # type: ignore[attr-defined]
    note = f"{right} of {asked} right" if asked else "Not answered yet"
    card = Card(question.image, question.region, question.material.name, note)
    card.note += " · in the tutorial" * each.is_revealed
    # When most people miss it, the gold is the likelier to be wrong.
    card.is_wrong = asked >= gold.UNANIMOUS_VOTES and right < asked / 2
    card.actions.append(action("Retire", "retire-gold", project, each.pk))
    if boxes := each.truth.get("boxes"):
        card.region = region_at(question.image, question.material, [boxes[0][:2], boxes[0][2:]])
        card.region.extreme_points = None
        card.title += f": {len(boxes)} boxed" + ", all there are" * each.is_exhaustive
        label, route = ("Not exhaustive", "gold-partial")
        if not each.is_exhaustive:
            label, route = ("Exhaustive", "gold-exhaustive")
        card.actions.append(action(label, route, project, each.pk))
    else:
        card.title += f": {names[each.group]}"
    return card


def _proposal_card(project: Project, question: Question, names: dict[str, str]) -> Card:
    if question.region_id:
        make = action("Make gold", "gold-fine", project, question.region_id)
    else:
        make = action(
            "Make gold", "gold-presence", project, question.image_id, question.material_id
        )
    title = f"{question.material}: {names.get(question.outcome, question.outcome)}"
    return Card(question.image, question.region, title, describe_tally(question, names), [make])


def _other_cards(project: Project, stage: Stage, of_material: dict[str, Material]) -> list[Card]:
    was_gold = Gold.objects.filter(
        question__stage=stage.name,
        question__image=OuterRef("image"),
        question__material=OuterRef("material"),
    )
    if stage.one_material_per_page:
        known = Presence.objects.filter(
            ~Exists(was_gold), image__project=project, material__retired=False, **of_material
        ).select_related("image", "material")
        return [
            Card(
                presence.image,
                None,
                f"{presence.material}: {state}",
                ", ".join(f"{count} {choice}" for choice, count in presence.votes.items()),
                [
                    action(
                        "Make gold",
                        "gold-presence",
                        project,
                        presence.image_id,
                        presence.material_id,
                    )
                ],
            )
            for state in (Presence.State.PRESENT, Presence.State.ABSENT)
            for presence in known.filter(state=state).order_by("-id")[: PROPOSALS_SHOWN // 2]
        ]

    regions = Region.objects.filter(project=project, **of_material).exportable()
    if stage.is_voted_on:
        regions = regions.filter(fine_label__retired=False)
        was_gold = was_gold.filter(question__region=OuterRef("pk"))
    regions = regions.filter(~Exists(was_gold)).select_related(*DRAWING_NEEDS).order_by("-id")
    return [
        Card(
            region.image,
            region,
            f"{region.material}: {region.fine_label}"
            if stage.is_voted_on
            else region.material.name,
            actions=[action("Make gold", f"gold-{stage.name}", project, region.pk)],
        )
        for region in regions[:PROPOSALS_SHOWN]
    ]
