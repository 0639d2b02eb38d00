"""Removing through the API. A call without `seen` only shows what would go."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from common.errors import Refusal
from curation.common.access import Access
from curation.common.api import ProjectView
from curation.filters.explorer import ExplorerFilters, read_filters, refuse_unknown
from curation.filters.selecting import select
from curation.removing import starting
from curation.removing.effects import survey
from curation.removing.targets import Target, imports_of
from datasets.models import Import

MAX_IMAGES_NAMED = 10_000


class ConfirmationSerializer(serializers.Serializer[Any]):
    seen = serializers.CharField(
        required=False, help_text="From the preview. Without it, nothing is removed"
    )


class ImageChoiceSerializer(ConfirmationSerializer):
    images = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        required=False,
        min_length=1,
        max_length=MAX_IMAGES_NAMED,
        help_text="Their ids",
    )
    filters = ExplorerFilters(required=False, help_text="Or all that these select")


class RemovalSerializer(serializers.Serializer[Any]):
    removed = serializers.BooleanField()
    seen = serializers.CharField(help_text="Send it back to go ahead")
    going = serializers.DictField(child=serializers.IntegerField(), help_text="Counts, by kind")
    first_images = serializers.ListField(child=serializers.CharField())
    campaigns_closed = serializers.IntegerField()
    jobs_stopped = serializers.IntegerField()
    jobs_restarted = serializers.IntegerField()
    kept = serializers.DictField()


class ImportSerializer(serializers.ModelSerializer[Import]):
    images = serializers.IntegerField(source="image_count", help_text="That it brought")
    images_labelled = serializers.IntegerField(
        source="labelled_count", help_text="That were here before it"
    )

    class Meta:
        model = Import
        fields = ["id", "source", "created_at", "images", "images_labelled"]


documented = extend_schema(
    tags=["removing"], responses={200: RemovalSerializer, 202: RemovalSerializer}
)


class RemovalView(ProjectView):
    serializer_class = ConfirmationSerializer

    def remove(self, target: Target) -> Response:
        if (seen := self.body(ConfirmationSerializer).get("seen")) is None:
            return Response({"removed": False, **survey(target).document()})
        effects, is_finished = starting.start_and_finish_if_small(
            target, seen=seen, curator=self.user
        )
        code = status.HTTP_200_OK if is_finished else status.HTTP_202_ACCEPTED
        return Response({"removed": True, **effects.document()}, code)


@documented
class ProjectRemovalView(RemovalView):
    to_read = to_write = Access.OWNER

    def post(self, request: Request, slug: str) -> Response:
        """Remove the project. Its releases and ledger stay. For owners."""
        return self.remove(Target.of_project(self.project))


@documented
class ImportRemovalView(RemovalView):
    def post(self, request: Request, slug: str, imported_id: int) -> Response:
        """Remove the images that an import brought, and the labels that it gave to others."""
        return self.remove(
            Target.of_import(get_object_or_404(imports_of(self.project), pk=imported_id))
        )


@documented
class ImageRemovalView(RemovalView):
    serializer_class = ImageChoiceSerializer

    def post(self, request: Request, slug: str) -> Response:
        """Remove images, with all that is known of them."""
        asked = self.body(ImageChoiceSerializer)
        if ("images" in asked) == ("filters" in asked):
            raise Refusal("Give either `images` or `filters`.")
        if "filters" in asked:
            refuse_unknown(request.data["filters"], ExplorerFilters)
            chosen = select(self.project, read_filters(self.project, asked["filters"])).images()
        else:
            chosen = self.project.images.filter(pk__in=asked["images"], removal=None)
            if missing := set(asked["images"]) - set(chosen.values_list("id", flat=True)):
                raise Refusal(f"This project has no image {min(missing)}.")
        return self.remove(Target.of_images(self.project, chosen))


@extend_schema(tags=["removing"])
class ImportListView(ProjectView, ListAPIView[Import]):
    """The imports that can be removed."""

    serializer_class = ImportSerializer

    def get_queryset(self) -> QuerySet[Import]:
        return imports_of(self.project)
