"""Images, regions and statistics, under the explorer's filters."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from common.errors import Refusal
from curation.common.access import Access
from curation.common.api import ProjectView
from curation.filters.explorer import MAX_YEAR, ExplorerFilters, read_api_filters
from curation.filters.selecting import select
from datasets.exporters.base import snapshot
from datasets.importers.metadata import corrections
from datasets.models import Image, Outline, Region, Review
from datasets.models.labels import Attention
from datasets.statistics.heatmaps import heatmaps
from datasets.statistics.report import gather_statistics
from datasets.subsets import Subset

REGION_NEEDS = ("material", "fine_label", "outline")
YEAR = {"min_value": -MAX_YEAR, "max_value": MAX_YEAR}


class MakerField(serializers.CharField):
    def get_attribute(self, instance: Region | Outline) -> str:
        return instance.maker_id or ""


class OutlineSerializer(serializers.ModelSerializer[Outline]):
    method = MakerField(required=False, allow_blank=True, max_length=40)
    attention = serializers.ChoiceField(
        Attention.values, allow_null=True, help_text="Null for one that a person drew"
    )

    class Meta:
        model = Outline
        fields = ["segmentation", "area", "origin", "method", "review", "attention", "quality"]


class RegionSerializer(serializers.ModelSerializer[Region]):
    material = serializers.CharField(source="material.name")
    fine_label = serializers.CharField(source="fine_label.name", allow_null=True)
    fine_label_origin = serializers.CharField(source="fine_origin")
    box_xyxy = serializers.ListField(child=serializers.FloatField())
    model_version = MakerField(
        required=False, allow_blank=True, max_length=40, help_text="Such as “detector v3”"
    )
    outline = OutlineSerializer(allow_null=True)

    class Meta:
        model = Region
        fields = [
            *("id", "image", "material", "fine_label", "fine_label_origin", "box_xyxy"),
            *("extreme_points", "origin", "review", "score", "model_version", "audit", "outline"),
        ]


class ImageSerializer(serializers.ModelSerializer[Image]):
    presence = serializers.SerializerMethodField(
        help_text="By material. One that is missing is unknown"
    )
    page_url = serializers.SerializerMethodField(help_text="Add thumbnail.jpg for a picture")

    class Meta:
        model = Image
        fields = [
            *("id", "source_name", "width", "height", "split", "sha256"),
            *(*Image.METADATA_FIELDS, "extra", "presence", "page_url"),
        ]

    def get_presence(self, image: Image) -> dict[str, str]:
        return dict(self.context["presence"][image.pk])

    def get_page_url(self, image: Image) -> str:
        return str(self.context["view"].address("image", image.pk))


class CorrectionSerializer(serializers.ModelSerializer[Image]):
    extra = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="Only the keys given change. An empty text takes one away",
    )

    class Meta:
        model = Image
        fields = [*Image.METADATA_FIELDS, "extra"]
        extra_kwargs = {"year_from": YEAR, "year_to": YEAR}


class DatasetView(ProjectView):
    to_read = Access.PUBLIC

    def subset(self) -> Subset:
        filters = read_api_filters(self.project, self.request.query_params, access=self.access)
        return select(self.project, filters, self.embargo.sight)


def presence_of(images: Iterable[Image], visible: Subset) -> dict[int, dict[str, str]]:
    """By image and material. With many materials, models would cost ten times as much."""
    states: dict[int, dict[str, str]] = {image.pk: {} for image in images}
    rows = visible.presences_in([*states]).order_by("material__position")
    for image_id, name, state in rows.values_list("image", "material__name", "state"):
        states[image_id][name] = state
    return states


class ImagesView(DatasetView):
    serializer_class = ImageSerializer

    def get_serializer(self, *shown: Any, **options: Any) -> Any:
        serializer = super().get_serializer(*shown, **options)
        if shown:
            images = shown[0] if options.get("many") else shown
            visible = Subset.whole(self.project, sight=self.embargo.sight)
            serializer.context["presence"] = presence_of(images, visible)
        return serializer


@extend_schema(tags=["dataset"], parameters=[ExplorerFilters])
class ImageListView(ImagesView, ListAPIView[Image]):
    """The selected images."""

    def get_queryset(self) -> QuerySet[Image]:
        return self.subset().images()


@extend_schema(tags=["dataset"])
class ImageView(ImagesView):
    def get(self, request: Request, slug: str, image_id: int) -> Response:
        """One image."""
        image = get_object_or_404(self.project.images, pk=image_id)
        return Response(self.get_serializer(image).data)

    @extend_schema(request=CorrectionSerializer)
    def patch(self, request: Request, slug: str, image_id: int) -> Response:
        """Correct its metadata. The years follow `date_text`. No import overwrites a correction."""
        image = get_object_or_404(self.project.images, pk=image_id)
        values = self.body(CorrectionSerializer)
        if unknown := sorted(request.data.keys() - values.keys()):
            fields = ", ".join(CorrectionSerializer.Meta.fields)
            raise Refusal(f"“{unknown[0][:50]}” cannot be corrected. These can: {fields}.")
        corrections.correct(image, values)
        return self.get(request, slug, image_id)


@extend_schema(tags=["dataset"], parameters=[ExplorerFilters])
class RegionListView(DatasetView, ListAPIView[Region]):
    """The selected regions."""

    serializer_class = RegionSerializer

    def get_queryset(self) -> QuerySet[Region]:
        return self.subset().regions().select_related(*REGION_NEEDS)


@extend_schema(tags=["dataset"])
class RegionView(DatasetView):
    serializer_class = RegionSerializer

    def get(self, request: Request, slug: str, region_id: int) -> Response:
        """One region. Curators also find those that are rejected or voted out."""
        regions = Region.objects.filter(project=self.project).exclude(review=Review.REPLACED)
        if not self.access.can_curate:
            regions = regions.exportable().filter(self.embargo.sight.labels)
        return Response(self.get_serializer(get_object_or_404(regions, pk=region_id)).data)


@extend_schema(tags=["dataset"], parameters=[ExplorerFilters], responses=OpenApiTypes.OBJECT)
class StatisticsView(DatasetView):
    def get(self, request: Request, slug: str) -> Response:
        """The statistics of the selection, as `impasto stats --json` gives them."""
        with snapshot():
            subset = self.subset()
            return Response(gather_statistics(subset).document(heatmaps(subset)))
