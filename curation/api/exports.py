"""The export endpoint: start one, watch it, download it."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from curation import exporting
from curation.addresses import site_url
from curation.api.authentication import CuratorTokenAuthentication
from curation.views.access import member_project
from datasets.exporters import EXPORTERS
from datasets.models import Project
from jobs.models import Job


class ExportRequestSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(EXPORTERS))
    images = serializers.BooleanField(default=True, help_text="COCO: include the image files")


class ExportSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    error = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())
    url = serializers.URLField()
    download_url = serializers.URLField(allow_null=True, help_text="A ZIP archive, once done")


class CuratorView(APIView):
    authentication_classes = [CuratorTokenAuthentication, SessionAuthentication]

    def project(self) -> Project:
        return member_project(cast(User, self.request.user), self.kwargs["slug"])

    def export(self) -> Job:
        jobs = exporting.export_job.jobs(self.project().pk)
        return get_object_or_404(jobs, pk=self.kwargs["job_id"])

    def describe(self, job: Job) -> dict[str, Any]:
        url = site_url(self.request) + reverse("export", args=[self.kwargs["slug"], job.pk])
        return {
            "id": job.pk,
            "state": job.state,
            "error": job.error,
            "counts": job.result.get("counts", {}),
            "url": url,
            "download_url": f"{url}/download" if job.state == Job.State.DONE else None,
        }


class StartExportView(CuratorView):
    @extend_schema(request=ExportRequestSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start an export. Poll its `url` until it is done."""
        project, asked = self.project(), ExportRequestSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        choice = asked.validated_data
        job = exporting.start_export(project, choice["format"], with_images=choice["images"])
        return Response(self.describe(job), status.HTTP_202_ACCEPTED)


class ExportView(CuratorView):
    @extend_schema(responses=ExportSerializer)
    def get(self, request: Request, slug: str, job_id: int) -> Response:
        """The state of an export."""
        return Response(self.describe(self.export()))


class DownloadView(CuratorView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # "Accept: application/zip" must not be refused for want of a JSON answer.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, slug: str, job_id: int) -> FileResponse:
        """A finished export. Archives are kept for seven days."""
        job = self.export()
        if job.state != Job.State.DONE:
            raise NotFound(f"There is nothing to download: the export is {job.state}.")
        name = f"{slug}-{job.arguments['format']}-{job.created_at:%Y%m%d-%H%M}.zip"
        file = default_storage.open(job.result["file"])
        return FileResponse(file, as_attachment=True, filename=name)
