"""A flag is open for as long as its cause holds."""

from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from datasets.labels.derived.presence import PRESENT, Pair
from datasets.models import IN_STUDY, Flag, Presence, Project, Region, Review
from datasets.models.labels import DISCARDED, VOUCHED_FOR

Kind = Flag.Kind
# The rest are raised by what the labels do not hold: an empty answer, or a material map.
FROM_THE_LABELS = (Kind.UNSUPPORTED, Kind.NOT_MATERIAL, Kind.CONTRADICTED, Kind.NONE_LEFT)


def open_flags(project: Project) -> QuerySet[Flag]:
    """One that doubts a label is moot while that label is not there, or a region bears it out."""
    pair = {"image": OuterRef("image"), "material": OuterRef("material")}
    known = Presence.objects.filter(**pair)
    is_boxed = Exists(Region.objects.filter(VOUCHED_FOR, **pair).exportable())
    doubts_present = Q(kind__in=[Kind.NONE_FOUND, Kind.MODEL_SEES_NONE])
    return project.flags.filter(
        Q(kind__in=FROM_THE_LABELS)
        | Q(doubts_present, Exists(known.filter(state=PRESENT)), ~is_boxed)
        | Q(Exists(known.filter(state=Presence.State.ABSENT)), kind=Kind.MODEL_SEES_IT),
        IN_STUDY,
        resolved_at=None,
    )


def follow(
    stored: QuerySet[Flag], regions: Mapping[Pair, Sequence[Region]], known: Mapping[Pair, Presence]
) -> None:
    """A resolved flag stays, as the record of who resolved it, until its cause is back."""
    due = {
        _identity(flag): flag
        for pair, its in regions.items()
        for flag in _called_for(its, known.get(pair))
    }
    outdated = []
    for flag in stored.filter(kind__in=FROM_THE_LABELS):
        if _identity(flag) in due and not flag.resolved_at:
            del due[_identity(flag)]
        elif _identity(flag) in due or not flag.resolved_at:
            outdated.append(flag.pk)
    Flag.objects.filter(pk__in=outdated).delete()
    Flag.objects.bulk_create(due.values())


def _called_for(regions: Sequence[Region], known: Presence | None) -> Iterator[Flag]:
    """The regions are those of one material in one image."""
    first = regions[0]
    about = {name: getattr(first, name) for name in ("project_id", "image_id", "material_id")}
    for region in regions:
        if region.is_awaiting_review and region.support == 0:
            yield Flag(kind=Kind.UNSUPPORTED, region=region, **about)
        if region.is_awaiting_review and region.fine_state == Region.FineState.NOT_MATERIAL:
            yield Flag(kind=Kind.NOT_MATERIAL, region=region, **about)

    drawn = [region for region in regions if region.support is not None]
    if known and known.state != PRESENT:
        if not all(region.is_left_out for region in drawn):
            yield Flag(kind=Kind.CONTRADICTED, **about)
    elif known and not known.by_curator:
        was_rejected = any(region.support and region.review == Review.REJECTED for region in drawn)
        if was_rejected and all(region.review in DISCARDED for region in regions):
            yield Flag(kind=Kind.NONE_LEFT, **about)


def _identity(flag: Flag) -> tuple[str, int, int, int | None]:
    return flag.kind, flag.image_id, flag.material_id, flag.region_id
