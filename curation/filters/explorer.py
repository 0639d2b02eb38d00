"""The explorer's filters, and the subset that they choose. They are safe for the public."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import QueryDict
from rest_framework import serializers

from common.errors import Refusal
from curation.filters.loose_text import mentions
from curation.filters.search import read_search
from datasets.models import IN_STUDY, FineLabel, Image, Material, Presence, Project, Region, Split
from datasets.models.labels import VOUCHED_FOR
from datasets.study.taxonomy import name_key
from datasets.subsets import EVERYTHING, Sight, Subset
from ml.models import MaterialShare

Filters = dict[str, Any]
Named = TypeVar("Named", Material, FineLabel)

MAX_TEXT_LENGTH = 200
MAX_YEAR = 100_000
TEXT_FIELDS = {
    "title": ("title",),
    "artist": ("artist",),
    "gallery": ("gallery",),
    "text": ("title", "artist", "gallery", "accession_number", "source_name"),
}


def text_field(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, max_length=MAX_TEXT_LENGTH, help_text=help_text
    )


def number_field(help_text: str, least: int, most: int) -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, min_value=least, max_value=most, help_text=help_text
    )


class ExplorerFilters(serializers.Serializer[Any]):
    search = text_field("Labels, years and words, as in “velvet, 1600-1700”")
    material = text_field("A material's name")
    fine_label = text_field("A fine label's name")
    title = text_field("Words of the title")
    artist = text_field("Words of the artist's name")
    gallery = text_field("Words of the gallery's name")
    text = text_field("Words of the title, artist, gallery, accession number or file name")
    year_from = number_field("Its dates reach this year or later", -MAX_YEAR, MAX_YEAR)
    year_to = number_field("Its dates reach this year or earlier", -MAX_YEAR, MAX_YEAR)
    split = serializers.ChoiceField(
        Split.values, required=False, allow_blank=True, help_text="train, val or test"
    )
    covering = number_field("The material covers at least this percentage of the map", 1, 100)
    unreviewed = serializers.BooleanField(
        required=False, help_text="Also model-made regions that nobody has reviewed"
    )


def read_filters(
    project: Project,
    raw: Any,
    kind: type[ExplorerFilters] = ExplorerFilters,
    *,
    search_wins: bool = False,
) -> Filters:
    """Those that are set, with `search` turned into the others. Refuses what is malformed."""
    reader = kind(data=raw)
    if not reader.is_valid():
        field, problems = next(iter(reader.errors.items()))
        raise Refusal(f"The filter “{field}” is not usable. {problems[0]}")
    filters = {k: v for k, v in reader.validated_data.items() if v != "" and v is not False}
    searched = read_search(project, filters.pop("search", ""))
    for name, value in searched.items():
        if filters.get(name, value) != value and not search_wins:
            raise Refusal(f"The search also sets “{name}”. Give it in one place.")
    filters |= searched
    if filters.get("year_from", -MAX_YEAR) > filters.get("year_to", MAX_YEAR):
        raise Refusal("The first year is after the last. Swap them.")
    if "covering" in filters and "material" not in filters:
        raise Refusal("Choose a material, whose share of the map is to be looked for.")
    return filters


def refuse_unknown(names: Iterable[str], kind: type[ExplorerFilters], *allowed: str) -> None:
    """A script's misspelt filter must not quietly select everything."""
    known = kind().fields.keys()
    if unknown := sorted(set(names) - set(known) - set(allowed)):
        raise Refusal(f"There is no filter “{unknown[0][:50]}”. There are: {', '.join(known)}.")


def read_api_filters(
    project: Project, query: QueryDict, kind: type[ExplorerFilters] = ExplorerFilters
) -> Filters:
    refuse_unknown(query, kind, "cursor", "page_size")
    return read_filters(project, query, kind)


def select(project: Project, filters: Filters, sight: Sight = EVERYTHING) -> Subset:
    """With a label, it holds only that label's regions, and the images known to show it."""
    with_unreviewed = filters.get("unreviewed", False)
    images = project.images.filter(_about_images(project, filters, sight))
    in_sight = Region.objects.filter(sight.labels).exportable()
    regions = narrow_regions(project, in_sight.filter(project=project), filters, sight)

    labelled = in_sight.filter(_about_labels(project, filters), image=OuterRef("pk"))
    is_boxed = Exists(labelled.filter(Q() if with_unreviewed else VOUCHED_FOR))
    if "fine_label" in filters:
        images = images.filter(is_boxed)
    elif "material" in filters and "covering" not in filters:
        present = _material(project, filters).presences.filter(state=Presence.State.PRESENT)
        images = images.filter(
            Exists(present.filter(sight.labels, image=OuterRef("pk"))) | is_boxed
        )
    return Subset(project, images, regions, with_unreviewed, sight)


def narrow_regions(
    project: Project, regions: QuerySet[Region], filters: Filters, sight: Sight = EVERYTHING
) -> QuerySet[Region]:
    if about_images := _about_images(project, filters, sight):
        regions = regions.filter(image__in=Image.objects.filter(about_images, project=project))
    return regions.filter(_about_labels(project, filters))


def map_shares(project: Project, filters: Filters) -> QuerySet[MaterialShare]:
    """Of the chosen material, in the image of the outer query."""
    return MaterialShare.objects.filter(material=_material(project, filters), map=OuterRef("pk"))


def _about_images(project: Project, filters: Filters, sight: Sight) -> Q:
    bounds = {"year_from": "year_to__gte", "year_to": "year_from__lte", "split": "split"}
    wanted = Q(**{lookup: filters[name] for name, lookup in bounds.items() if name in filters})
    for name, fields in TEXT_FIELDS.items():
        wanted &= mentions(filters.get(name, ""), *fields)
    if "covering" in filters:
        enough = map_shares(project, filters).filter(share__gte=filters["covering"] / 100)
        wanted &= Q(Exists(enough)) & sight.maps
    return wanted


def _about_labels(project: Project, filters: Filters) -> Q:
    wanted = Q(material=_material(project, filters)) if "material" in filters else Q()
    if "fine_label" in filters:
        labels = FineLabel.objects.filter(IN_STUDY, material__project=project)
        wanted &= Q(fine_label__in=named(labels, filters["fine_label"], "fine label"))
    return wanted


def _material(project: Project, filters: Filters) -> Material:
    return named(project.materials.live(), filters["material"], "material")[0]


def named(labels: QuerySet[Named], name: str, what: str) -> list[Named]:
    if found := [label for label in labels if name_key(label.name) == name_key(name)]:
        return found
    names = ", ".join(dict.fromkeys(label.name for label in labels[:20])) or "none"
    raise Refusal(f"There is no {what} “{name}”. Those here are: {names}.")
