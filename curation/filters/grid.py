"""The curators' filters and orders, which can ask about workers and their votes."""

from dataclasses import dataclass

from django.db.models import Case, F, FloatField, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Coalesce, Least
from rest_framework import serializers

from annotation.models import Answer, DrawnBox, Question
from curation.filters.explorer import (
    ExplorerFilters,
    Filters,
    choice_field,
    number_field,
    text_field,
)
from curation.filters.selecting import narrow_regions
from datasets.models import IN_STUDY, Project, Region, Review
from datasets.models.labels import IN_DOUBT

MAX_ID = 2**63 - 1
LEFT_OUT = "left_out"
REVIEW_STATES = {
    Review.UNREVIEWED.value: "Unreviewed",
    Review.ACCEPTED.value: "Accepted",
    Review.REJECTED.value: "Rejected",
    LEFT_OUT: "Voted out, unreviewed",
}
# Sorts after every score and agreement.
NO_VALUE = 1e10


def agreement() -> Combinable:
    """The least share of voters who agreed: on its fine label, in its audit, or on its box."""
    several = Question.objects.filter(votes__gt=1, trial=None)
    leading = 1 - Cast("dissent", FloatField()) / F("votes")
    about_it = several.filter(region=OuterRef("pk")).values(share=leading)
    about_boxes = several.filter(
        image=OuterRef("image"), material=OuterRef("material"), stage="clicks"
    )
    drawers = Subquery(about_boxes.order_by("id").values("votes")[:1])
    shares = Subquery(about_it.order_by("share")[:1]), Cast("support", FloatField()) / drawers
    return Least(*(Coalesce(share, NO_VALUE, output_field=FloatField()) for share in shares))


def _unapproved_quality() -> Combinable:
    """An outline that a curator has approved needs no second look."""
    quality = Case(When(outline__review=Review.UNREVIEWED, then="outline__quality"))
    return Coalesce(quality, NO_VALUE)


@dataclass(frozen=True)
class Order:
    title: str
    # Rising; ties go to the newest.
    key: Combinable


ORDERS = {
    "newest": Order("Newest first", Value(0.0)),
    "lowest_score": Order("Lowest score first", Coalesce("score", NO_VALUE)),
    "highest_score": Order("Highest score first", Coalesce(-F("score"), NO_VALUE)),
    "least_agreed": Order("Least agreed first", agreement()),
    "worst_outline": Order("Worst outline first", _unapproved_quality()),
}


def share_field(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(required=False, min_value=0, max_value=1, help_text=help_text)


class GridFilters(ExplorerFilters):
    review = choice_field(list(REVIEW_STATES), "`left_out`: voted out, and not yet reviewed")
    worker = text_field("The pseudonym of a worker who drew it or voted on it")
    model_version = text_field("Such as “detector v3”")
    min_score = share_field("A model's score is at least this")
    max_score = share_field("A model's score is at most this")
    max_agreement = share_field("At most this share of its voters agreed")
    image = number_field("An image's id", 1, MAX_ID)


def select_for_review(project: Project, filters: Filters) -> QuerySet[Region]:
    """Rejected regions only when they are asked for. Unreviewed model-made ones always."""
    regions = Region.objects.filter(IN_STUDY, project=project)
    if (state := filters.get("review")) == LEFT_OUT:
        regions = regions.filter(IN_DOUBT, review=Review.UNREVIEWED)
    else:
        regions = regions.filter(review=state) if state else regions.standing()
    lookups = {
        "image": "image",
        "model_version": "maker",
        "min_score": "score__gte",
        "max_score": "score__lte",
    }
    regions = regions.filter(**{lookups[k]: v for k, v in filters.items() if k in lookups})
    if "worker" in filters:
        regions = regions.filter(_touched_by(project, filters["worker"]))
    if "max_agreement" in filters:
        # 1 - 1/5 is a hair over 0.8.
        regions = regions.alias(agreed=agreement()).filter(
            agreed__lte=filters["max_agreement"] + 1e-9
        )
    return narrow_regions(project, regions, {k: v for k, v in filters.items() if k != "review"})


def in_order(
    regions: QuerySet[Region], order: str, after: tuple[float, int] | None
) -> QuerySet[Region]:
    """`after` is a (sort_key, id). Unlike a page number, it skips nothing when regions leave."""
    keyed = regions.annotate(sort_key=ORDERS[order].key)
    if after:
        keyed = keyed.filter(Q(sort_key__gt=after[0]) | Q(sort_key=after[0], pk__lt=after[1]))
    return keyed.order_by("-id") if order == "newest" else keyed.order_by("sort_key", "-id")


def _touched_by(project: Project, pseudonym: str) -> Q:
    theirs = Answer.objects.filter(worker__project=project, worker__pseudonym=pseudonym)
    drew = DrawnBox.objects.filter(answer__in=theirs).values("region")
    votes = theirs.filter(question__region__isnull=False, question__trial=None)
    return Q(pk__in=drew) | Q(pk__in=votes.values("question__region"))
