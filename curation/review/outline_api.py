"""Curating outlines: seeing what clicks would give, and storing a correction."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from curation.filters.grid import MAX_ID
from curation.review import decisions, previewing
from curation.review.api import CurationView, SeenSerializer, decision_schema
from datasets.masks.strokes import Stroke

MAX_STROKES = 200
MAX_STROKE_POINTS = 10_000
MAX_BRUSH_POINTS = 20_000


class StrokeSerializer(serializers.Serializer[Any]):
    polygon = serializers.ListField(
        child=serializers.FloatField(),
        max_length=2 * MAX_STROKE_POINTS,
        help_text="x1, y1, x2, y2, ...",
    )
    cuts = serializers.BooleanField(default=False, help_text="Cut its area away, not add it")
    radius = serializers.FloatField(
        default=None,
        allow_null=True,
        min_value=0.5,
        help_text="Makes the points the line of a round brush, not a closed polygon",
    )


class OutlineEditSerializer(serializers.Serializer[Any]):
    segmentation = serializers.JSONField(
        default=None,
        allow_null=True,
        help_text="From `outline-preview`, in place of the stored one",
    )
    strokes = serializers.ListField(child=StrokeSerializer(), default=list, max_length=MAX_STROKES)
    start_afresh = serializers.BooleanField(
        default=False, help_text="Ignore the outline that it has"
    )

    def validate_strokes(self, strokes: list[dict[str, Any]]) -> list[Stroke]:
        if sum(len(each["polygon"]) for each in strokes if each["radius"]) > 2 * MAX_BRUSH_POINTS:
            raise serializers.ValidationError(
                f"Brushes may have {MAX_BRUSH_POINTS:,} points in all."
            )
        return [Stroke(**each) for each in strokes]


class CorrectionSerializer(SeenSerializer, OutlineEditSerializer):
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs["strokes"] and not attrs["segmentation"]:
            raise serializers.ValidationError({"strokes": "Give a stroke, or a segmentation."})
        return attrs


class PreviewRequestSerializer(OutlineEditSerializer):
    extreme_points = serializers.JSONField(
        default=None, help_text="Four [x, y] pairs, in any order"
    )
    corrections = serializers.ListField(
        child=serializers.DictField(),
        default=list,
        help_text='In order, each like {"point": [x, y], "inside": true}',
    )
    region = serializers.IntegerField(
        default=None,
        min_value=1,
        max_value=MAX_ID,
        help_text="In place of the points: mend this region's outline, after any strokes",
    )
    wait = serializers.BooleanField(
        default=True,
        help_text="If false, the reply is 503 for as long as the image is being encoded",
    )


class PreviewSerializer(serializers.Serializer[Any]):
    segmentation = serializers.JSONField(help_text="As in COCO: polygons, or compressed RLE")
    path = serializers.CharField(help_text="The same as SVG path data")
    quality = serializers.FloatField(help_text="The model's estimate of its IoU, from 0 to 1")
    seal = serializers.CharField(allow_null=True, help_text="For adding a region with this outline")


def _edit_in(body: dict[str, Any]) -> dict[str, Any]:
    return {
        "strokes": body["strokes"],
        "start_afresh": body["start_afresh"],
        "mended": body["segmentation"],
    }


class OutlineView(CurationView):
    @decision_schema(CorrectionSerializer)
    def post(self, request: Request, slug: str, region_id: int) -> Response:
        """Correct a region's outline with polygons and brush strokes, applied in order."""
        region, (by, body) = self.region(), self.asked(CorrectionSerializer)
        return self.decided(decisions.correct_outline(by, region, **_edit_in(body)))


class PreviewView(CurationView):
    @extend_schema(
        tags=["curation"],
        request=PreviewRequestSerializer,
        responses={
            200: PreviewSerializer,
            503: OpenApiResponse(
                description="`detail` says why. With `is_passing`, ask again soon."
            ),
        },
    )
    def post(self, request: Request, slug: str, image_id: int) -> Response:
        """The outline that these clicks give. It stores nothing."""
        image, body = self.image(), self.body(PreviewRequestSerializer)
        points, corrections = body["extreme_points"], body["corrections"]
        by = previewing.Asker(self.user, body["wait"])
        if body["region"] is None:
            return Response(previewing.preview_new(image, points, corrections, by=by))
        region, edit = get_object_or_404(image.regions, pk=body["region"]), _edit_in(body)
        return Response(previewing.preview_mended(region, corrections, **edit, by=by))
