"""Making, publishing and downloading releases."""

from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from curation.common.access import Access
from curation.common.api import FileView, ProjectView
from curation.common.downloads import download_response
from curation.models import Release
from curation.releases import making


class ReleaseRequestSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="Such as v1.0")
    notes = serializers.CharField(default="", allow_blank=True)
    with_images = serializers.BooleanField(default=True)
    with_unreviewed = serializers.BooleanField(
        default=False, help_text="Add a model's unreviewed regions"
    )


class PublicationSerializer(serializers.Serializer[Any]):
    is_published = serializers.BooleanField()
    with_contact = serializers.BooleanField(
        default=False, help_text="Needed to publish a release that `may_hold_contact`"
    )


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    files = serializers.SerializerMethodField(help_text="By name: url, bytes and sha256")

    class Meta:
        model = Release
        fields = [
            *("name", "notes", "with_images", "with_unreviewed", "is_published"),
            *("state", "made_at", "counts", "changes", "files", "may_hold_contact"),
        ]

    def get_files(self, release: Release) -> dict[str, dict[str, Any]]:
        view = self.context["view"]
        return {
            name: facts | {"url": view.address("release-file", release.name, name)}
            for name, facts in making.downloads(release, view.access).items()
        }


class ReleasesView(ProjectView):
    to_read = Access.PUBLIC
    serializer_class = ReleaseSerializer

    def get_queryset(self) -> QuerySet[Release]:
        return making.visible_releases(self.project, self.access, self.embargo)

    def release(self) -> Release:
        if found := self.get_queryset().filter(name=self.kwargs["name"]).first():
            return found
        raise NotFound(self.embargo.notice or None)


@extend_schema(tags=["releases"])
class ReleaseListView(ListModelMixin, ReleasesView):
    @extend_schema(operation_id="projects_releases_list", responses=ReleaseSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The releases. The public sees those that an owner has published."""
        return self.list(request)

    @extend_schema(request=ReleaseRequestSerializer, responses={202: ReleaseSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start a release. Poll it until its `state` is done."""
        release = making.start_release(
            self.project, making.Choices(**self.body(ReleaseRequestSerializer))
        )
        return Response(self.get_serializer(release).data, status.HTTP_202_ACCEPTED)


@extend_schema(tags=["releases"])
class ReleaseView(ReleasesView):
    to_write = Access.OWNER

    def get(self, request: Request, slug: str, name: str) -> Response:
        """One release, with its files and their checksums."""
        return Response(self.get_serializer(self.release()).data)

    @extend_schema(request=PublicationSerializer)
    def patch(self, request: Request, slug: str, name: str) -> Response:
        """Show it to the public, or stop. For owners. Nothing else about it can change."""
        making.set_published(self.release(), **self.body(PublicationSerializer))
        return self.get(request, slug, name)


class ReleaseFileView(ReleasesView, FileView):
    @extend_schema(
        tags=["releases"], operation_id="projects_releases_file", responses={(200, "*/*"): bytes}
    )
    def get(self, request: Request, slug: str, name: str, file_name: str) -> HttpResponseBase:
        """One of a release's files, or a `Range` of it."""
        release = self.release()
        if file_name not in making.downloads(release, self.access):
            raise NotFound
        return download_response(
            request, f"{release.folder}/{file_name}", f"{slug}-{name}-{file_name}"
        )
