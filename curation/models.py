from django.conf import settings
from django.db import models
from django.urls import reverse

from datasets.models import Member, Project
from jobs.models import Job


class Credential(models.Model):
    """A secret that somebody was given. Only its hash is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} of {self.user}"


class SignInLink(Credential):
    landing = models.TextField(help_text="The path to open after signing in")


class ApiToken(Credential):
    name = models.CharField(max_length=100, help_text="What it is for")
    last_used_on = models.DateField(null=True)


class Invitation(Credential):
    """To become a member. Its `user` sent it; it signs nobody in to an account that exists."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Member.Role)
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is for")


class Release(models.Model):
    """A named snapshot. Once it is made, only `is_published` changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    name = models.CharField(max_length=50)
    notes = models.TextField(max_length=5000, blank=True)
    with_images = models.BooleanField(default=True)
    with_unreviewed = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    is_published = models.BooleanField(default=False, help_text="Shown with a published project")
    may_hold_contact = models.BooleanField(
        default=False, help_text="Made by a version that put the consent contact in its archive"
    )

    made_at = models.DateTimeField(null=True, help_text="The moment that it holds")
    folder = models.CharField(max_length=100, blank=True, help_text="In storage")
    files = models.JSONField(default=dict, help_text="Each download's bytes and sha256")
    counts = models.JSONField(default=dict)
    changes = models.JSONField(default=dict, help_text="Counted since the release before it")
    datasheet = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_release")]

    def __str__(self) -> str:
        return f"{self.project} {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.project.slug, self.name])

    @property
    def state(self) -> str:
        """`done`, or else its job's."""
        return Job.State.DONE if self.made_at else self.job.state if self.job else Job.State.FAILED
