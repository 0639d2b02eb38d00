"""Searching, likely mistakes, and saved subsets."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from common.errors import Refusal
from curation.common.access import Access
from curation.common.api import ProjectView
from curation.filters import queries
from curation.filters.explorer import (
    ExplorerFilters,
    read_api_filters,
    read_filters,
    refuse_unknown,
)
from curation.filters.grid import MAX_ID, GridFilters, select_for_review
from curation.filters.selecting import select
from curation.search import asking, ranking, saving
from datasets.models import SavedSubset
from datasets.projects import saved_subsets

MOST_RESULTS, MOST_RESULTS_FOR_STRANGERS = 1000, 240


class LimitSerializer(serializers.Serializer[Any]):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=MOST_RESULTS)


class SearchSerializer(LimitSerializer):
    of = serializers.ChoiceField(["images", "regions"], default="images")


class HitSerializer(serializers.Serializer[Any]):
    image = serializers.IntegerField()
    region = serializers.IntegerField(allow_null=True)
    source_name = serializers.CharField()
    score = serializers.FloatField(help_text="Higher is better. It is no probability")
    box_xyxy = serializers.ListField(
        child=serializers.FloatField(), help_text="Where the match lies"
    )


class RankingSerializer(serializers.Serializer[Any]):
    results = HitSerializer(many=True, help_text="Best first")
    missing = serializers.IntegerField(help_text="How many of the selection are not indexed yet")


class SavedSerializer(serializers.ModelSerializer[SavedSubset]):
    images = serializers.IntegerField(source="image_count", read_only=True)
    regions = serializers.IntegerField(source="region_count", read_only=True)

    class Meta:
        model = SavedSubset
        fields = ["id", "name", "images", "regions", "is_of_regions", "crowd"]
        read_only_fields = ["name", "is_of_regions"]


class SaveSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=saved_subsets.MAX_NAME_LENGTH)
    of = serializers.ChoiceField(["images", "regions"], default="images")
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        required=False,
        max_length=saving.MOST_IDS,
    )
    filters = ExplorerFilters(required=False, help_text="Or all that these select")


def _asked(request: Request, kind: type[LimitSerializer]) -> dict[str, Any]:
    reader = kind(data=request.query_params)
    reader.is_valid(raise_exception=True)
    return dict(reader.validated_data)


class SearchView(ProjectView):
    to_read = Access.PUBLIC
    pagination_class = None

    @extend_schema(
        tags=["search"],
        parameters=[queries.QuerySerializer, SearchSerializer, ExplorerFilters],
        responses={200: RankingSerializer, 503: OpenApiResponse(description="`detail` says why.")},
    )
    def get(self, request: Request, slug: str) -> Response:
        """Rank the selected images or regions by their looks. These are a model's guesses."""
        asked, allowed = _asked(request, SearchSerializer), (*queries.PARAMETERS, "limit", "of")
        filters = read_api_filters(
            self.project, request.query_params, access=self.access, allowed=allowed
        )
        if not (query := queries.read_query(request.query_params)):
            raise Refusal("Give `words`, `like` or `like_region`.")
        subset = select(self.project, filters, self.embargo.sight)
        found = asking.search(
            self.project,
            subset.images() if asked["of"] == "images" else subset.regions(),
            query,
            access=self.access,
            sight=subset.sight,
            address=request.META.get("REMOTE_ADDR", ""),
            count=min(
                asked["limit"],
                MOST_RESULTS if self.access.is_member else MOST_RESULTS_FOR_STRANGERS,
            ),
        )
        return Response(found.document())


class MistakesView(ProjectView):
    pagination_class = None

    @extend_schema(
        tags=["search"], parameters=[LimitSerializer, GridFilters], responses=RankingSerializer
    )
    def get(self, request: Request, slug: str) -> Response:
        """The regions whose material most disagrees with those of similar regions."""
        filters = read_api_filters(
            self.project, request.query_params, GridFilters, access=self.access, allowed=["limit"]
        )
        regions, count = (
            select_for_review(self.project, filters),
            _asked(request, LimitSerializer)["limit"],
        )
        return Response(ranking.likely_mistakes(self.project, regions, count=count).document())


@extend_schema(tags=["search"])
class SubsetsView(ProjectView):
    serializer_class, pagination_class = SavedSerializer, None

    def described(self, saved: SavedSubset) -> Any:
        return SavedSerializer(saving.with_counts(self.project).get(pk=saved.pk)).data


class SubsetListView(SubsetsView):
    @extend_schema(responses=SavedSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The saved subsets. Give one's name as the filter `subset` to read or export it."""
        return Response(SavedSerializer(saving.with_counts(self.project), many=True).data)

    @extend_schema(request=SaveSerializer, responses={201: SavedSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Save some images or regions under a name."""
        asked = self.body(SaveSerializer)
        self.refuse_strays(SaveSerializer)
        refuse_unknown(request.data.get("filters", ()), ExplorerFilters)
        if ("ids" in asked) == ("filters" in asked):
            raise Refusal("Give either `ids` or `filters`.")
        filters = read_filters(self.project, asked.get("filters", {}))
        chosen = saving.chosen(self.project, asked["of"], filters, asked.get("ids"))
        saved = saved_subsets.save(self.project, asked["name"], chosen)
        return Response(self.described(saved), status.HTTP_201_CREATED)


class SubsetView(SubsetsView):
    def patch(self, request: Request, slug: str, subset_id: int) -> Response:
        """Have the crowd do its images first, or only those, or as usual."""
        saved = get_object_or_404(self.project.saved_subsets, pk=subset_id)
        saved_subsets.give_to_crowd(saved, self.body(SavedSerializer).get("crowd", saved.crowd))
        return Response(self.described(saved))

    def delete(self, request: Request, slug: str, subset_id: int) -> Response:
        """Its images, regions and labels stay."""
        saved_subsets.delete(get_object_or_404(self.project.saved_subsets, pk=subset_id))
        return Response(status=status.HTTP_204_NO_CONTENT)
