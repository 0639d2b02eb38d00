"""A project's members and invitations. For owners."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from curation.common.access import Access
from curation.common.api import ProjectView
from curation.members import membership
from datasets.models import Member


class MemberSerializer(serializers.ModelSerializer[Member]):
    name = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Member
        fields = ["id", "name", "role"]


class InvitationSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Member.Role.choices)
    note = serializers.CharField(
        max_length=100, default="", allow_blank=True, help_text="Whom it is for"
    )
    url = serializers.URLField(read_only=True, help_text="It works once, within a week")


class OwnersView(ProjectView):
    to_read = to_write = Access.OWNER
    serializer_class: type[serializers.Serializer[Any]] = MemberSerializer

    def get_queryset(self) -> QuerySet[Member]:
        return self.project.members.select_related("user")


@extend_schema(tags=["members"])
class MemberListView(OwnersView, ListAPIView[Member]):
    """The members."""


@extend_schema(tags=["members"])
class MemberView(OwnersView):
    lookup_url_kwarg = "member_id"

    def put(self, request: Request, slug: str, member_id: int) -> Response:
        """Change a member's role."""
        membership.set_role(self.get_object(), self.body(MemberSerializer)["role"], owner=self.user)
        return Response(MemberSerializer(self.get_object()).data)

    def delete(self, request: Request, slug: str, member_id: int) -> Response:
        """Remove a member. Their decisions stay."""
        membership.set_role(self.get_object(), None, owner=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(tags=["members"], responses={201: InvitationSerializer})
class InvitationView(OwnersView):
    serializer_class = InvitationSerializer

    def post(self, request: Request, slug: str) -> Response:
        """Make a link that lets one person join."""
        asked = self.body(InvitationSerializer)
        path = membership.invite(self.project, asked["role"], asked["note"], owner=self.user)
        return Response(asked | {"url": self.absolute(path)}, status.HTTP_201_CREATED)
