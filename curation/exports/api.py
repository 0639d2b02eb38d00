"""The export endpoint: start one, watch it, download it."""

from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from curation.common.access import Access
from curation.common.api import FileView, ProjectView
from curation.common.downloads import download_response
from curation.exports import orders
from curation.filters.explorer import ExplorerFilters, read_filters, refuse_unknown
from datasets.exporters import FORMATS
from jobs.models import Job


class ExportRequestSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(FORMATS))
    images = serializers.BooleanField(default=True, help_text="Include the image files")
    filters = ExplorerFilters(required=False)


class ExportSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    error = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())
    url = serializers.URLField()
    download_url = serializers.URLField(allow_null=True, help_text="A ZIP archive, once done")


class ExportsView(ProjectView):
    to_read = to_write = Access.PUBLIC

    def export(self) -> Job:
        jobs = orders.visible_exports(self.project, self.access, self.embargo)
        return get_object_or_404(jobs, pk=self.kwargs["job_id"])

    def describe(self, job: Job) -> dict[str, Any]:
        url = self.address("export", job.pk)
        return {
            "id": job.pk,
            "state": job.state,
            "error": job.error,
            "counts": job.result.get("counts", {}),
            "url": url,
            "download_url": f"{url}/download" if job.state == Job.State.DONE else None,
        }


class StartExportView(ExportsView):
    @extend_schema(
        tags=["exports"], request=ExportRequestSerializer, responses={202: ExportSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Start an export. Poll its `url` until it is done."""
        asked = self.body(ExportRequestSerializer)
        refuse_unknown(request.data.get("filters", ()), ExplorerFilters)
        self.refuse_strays(ExportRequestSerializer)
        filters = read_filters(self.project, asked.get("filters", {}), access=self.access)
        order = orders.order_for(
            self.access, asked["format"], with_images=asked["images"], filters=filters
        )
        job = orders.start_export(self.project, order)
        return Response(self.describe(job), status.HTTP_202_ACCEPTED)


class ExportView(ExportsView):
    @extend_schema(tags=["exports"], responses=ExportSerializer)
    def get(self, request: Request, slug: str, job_id: int) -> Response:
        """The state of an export."""
        return Response(self.describe(self.export()))


class DownloadView(ExportsView, FileView):
    @extend_schema(tags=["exports"], responses={(200, "application/zip"): bytes})
    def get(self, request: Request, slug: str, job_id: int) -> HttpResponseBase:
        """A finished export, or a `Range` of it. Archives are kept for seven days."""
        job = self.export()
        if job.state != Job.State.DONE:
            raise NotFound(f"There is nothing to download: the export is {job.state}.")
        name = f"{slug}-{job.arguments['format']}-{job.created_at:%Y%m%d-%H%M}.zip"
        return download_response(request, job.result["file"], name)
