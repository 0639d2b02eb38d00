"""What someone may see of a project."""

from enum import IntEnum

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from datasets.models import Member, Project
from datasets.projects import OPERATOR_NAME


class Access(IntEnum):
    """Each may do all that the one before may."""

    # Browse and download the dataset, once it is published. No worker, answer, gold or money.
    PUBLIC = 0
    # The same before it is published, with every release.
    VIEWER = 1
    # Run the study, spend its money and decide on labels.
    CURATOR = 2
    # Choose the members, and publish.
    OWNER = 3

    @property
    def is_member(self) -> bool:
        return self >= Access.VIEWER

    @property
    def can_curate(self) -> bool:
        return self >= Access.CURATOR

    @property
    def is_owner(self) -> bool:
        return self == Access.OWNER


def find_access(user: User | AnonymousUser, slug: str) -> tuple[Project, Access] | None:
    """None both for a project that does not exist and for one that they may not know of."""
    mine = Member.objects.filter(user=user.pk or 0, project__slug=slug).select_related("project")
    if user.is_authenticated and (member := mine.first()):
        return member.project, Access[member.role.upper()]
    published = Project.objects.filter(slug=slug, is_published=True).first()
    return (published, Access.PUBLIC) if published else None


def visible_projects(user: User | AnonymousUser) -> QuerySet[Project]:
    mine = Member.objects.filter(user=user.pk or 0).values("project")
    return Project.objects.filter(Q(is_published=True) | Q(pk__in=mine))


def may_create_projects(user: User) -> bool:
    """Not a mere viewer: a project's owner can fill the disk and spend the site's money."""
    curates = user.memberships.exclude(role=Member.Role.VIEWER)
    return user.username == OPERATOR_NAME or curates.exists()
