"""Correcting an image's metadata."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from common.errors import Refusal
from curation.explorer.api import ImageView
from curation.filters.explorer import MAX_YEAR
from datasets.importers.metadata import corrections
from datasets.models import Image

YEAR = {"min_value": -MAX_YEAR, "max_value": MAX_YEAR}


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


class CorrectableImageView(ImageView):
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
