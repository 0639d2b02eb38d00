"""Invitations to a project, and its members' roles."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotation.workers import invitations
from common.errors import Refusal
from curation.common.access import Access
from curation.common.sign_in import hash_secret, issue
from curation.models import Invitation
from datasets import changes
from datasets.models import Member, Project
from datasets.projects import lifecycle

INVITATION_LIFETIME = timedelta(days=7)
SPENT = "That invitation was used, withdrawn or has expired. Ask for another."


def invite(project: Project, role: str, note: str, *, owner: User) -> str:
    """Returns the path to send. It works once."""
    secret = issue(Invitation, project=project, user=owner, role=role, note=note)
    return reverse("invitation", args=[secret])


def open_invitations() -> QuerySet[Invitation]:
    since = timezone.now() - INVITATION_LIFETIME
    return Invitation.objects.filter(created_at__gt=since, user__is_active=True).order_by("id")


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(secret_hash=hash_secret(secret)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """It never lowers a role that they have."""
    changes.lock_project(invitation.project)
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Refusal(SPENT)
    member, _ = invitation.project.members.get_or_create(
        user=user, defaults={"role": invitation.role}
    )
    if Access[invitation.role.upper()] > Access[member.role.upper()]:
        member.role = invitation.role
        member.save()


@transaction.atomic
def accept_as_newcomer(invitation: Invitation, username: str) -> User:
    lifecycle.check_username(username)
    taken = Refusal(f"The name “{username}” is taken. If it is yours, sign in first.")
    if username.casefold() == lifecycle.OPERATOR_NAME or User.objects.filter(
        username__iexact=username
    ):
        raise taken
    try:
        user = User.objects.create_user(username)
    except IntegrityError as error:
        raise taken from error
    accept(invitation, user)
    return user


@transaction.atomic
def set_role(member: Member, role: str | None, *, owner: User) -> None:
    """With no role, they leave the project. Their decisions and answers stay."""
    project = member.project
    changes.lock_project(project)
    if role != Member.Role.OWNER:
        if not project.members.filter(role=Member.Role.OWNER).exclude(pk=member.pk).exists():
            raise Refusal("A project needs an owner. Make someone else one first.")
        # Or they could let themselves back in.
        project.invitations.filter(user=member.user).delete()
    if role in (None, Member.Role.VIEWER):
        for worker in project.workers.filter(user=member.user, revoked_at=None):
            invitations.revoke_link(worker, curator=owner)
    same = project.members.filter(pk=member.pk)
    if role:
        same.update(role=role)
    else:
        same.delete()
