import secrets

from django.conf import settings
from django.db import models
from django.db.models import F, Q

from datasets.models import Image, Material, Project, Region


def new_pseudonym() -> str:
    return f"w-{secrets.token_hex(5)}"


def new_link_key() -> str:
    return secrets.token_hex(8)


class Worker(models.Model):
    """One person in one project. Their link identifies them; their browser holds no identity."""

    MAX_NAME_LENGTH = 150

    project = models.ForeignKey(Project, models.CASCADE, related_name="workers")
    name = models.CharField(
        max_length=MAX_NAME_LENGTH, help_text="For curators only; never exported"
    )
    pseudonym = models.CharField(max_length=20, default=new_pseudonym)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        related_name="workers",
        help_text="Set for a curator who annotates",
    )
    trusted = models.BooleanField(default=False)
    link_key = models.CharField(max_length=16, default=new_link_key)
    revoked_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_worker_per_curator"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="one_pseudonym"),
        ]

    def __str__(self) -> str:
        return self.name


HAS_OPEN_SLOT = Q(needed__gt=F("held"))


class Question(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        DECIDED = "decided"
        CANCELLED = "cancelled"

    class Rank(models.IntegerChoices):
        PART_ANSWERED = 0
        FRESH = 1
        # So that an image which will not load cannot block the head of the queue.
        PASSED_OVER = 2

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    stage = models.CharField(max_length=20)
    subject_key = models.CharField(max_length=60)
    image = models.ForeignKey(Image, models.CASCADE, related_name="questions")
    material = models.ForeignKey(Material, models.CASCADE, related_name="+", db_index=False)
    region = models.ForeignKey(Region, models.CASCADE, null=True, related_name="questions")
    rule = models.JSONField(help_text="The stopping rule that it is asked under")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    tally = models.JSONField(default=dict, help_text="Counted answers by choice")
    outcome = models.CharField(max_length=40, blank=True)
    needed = models.SmallIntegerField(help_text="The fewest further votes that could settle it")
    held = models.SmallIntegerField(default=0, help_text="Live leases")
    rank = models.SmallIntegerField(choices=Rank, default=Rank.FRESH)
    label_owed = models.BooleanField(
        default=False, help_text="Its outcome has changed since its label was written"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "stage", "subject_key"], name="one_question"
            ),
            models.CheckConstraint(condition=Q(needed__gte=0, held__gte=0), name="slots_add_up"),
        ]
        indexes = [
            models.Index(
                fields=["project", "stage", "rank", "id"],
                condition=HAS_OPEN_SLOT,
                name="question_open",
            ),
            models.Index(
                fields=["material", "stage", "rank", "id"],
                condition=HAS_OPEN_SLOT,
                name="question_open_by_material",
            ),
            models.Index(
                fields=["project", "id"], condition=Q(label_owed=True), name="question_label_owed"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.stage} {self.subject_key}"


class Assignment(models.Model):
    """A page of questions leased to one worker. While `leased`, it holds a slot of each."""

    class State(models.TextChoices):
        LEASED = "leased"
        LAPSED = "lapsed"
        SUBMITTED = "submitted"

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", db_index=False)
    stage = models.CharField(max_length=20)
    question_ids = models.JSONField(help_text="In the order of the page")
    page = models.JSONField(help_text="What the worker was shown; answers are checked against it")
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    leased_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)
    submission_digest = models.CharField(max_length=64, blank=True)
    saved_answers = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["worker", "state", "stage"], name="assignment_by_worker"),
            models.Index(fields=["state", "expires_at"], name="assignment_by_expiry"),
        ]

    def __str__(self) -> str:
        return f"{self.stage} page {self.pk}"


class Answer(models.Model):
    """The record. Only `status` ever changes."""

    class Status(models.TextChoices):
        COUNTED = "counted"
        SURPLUS = "surplus"

    question = models.ForeignKey(Question, models.RESTRICT, related_name="answers", db_index=False)
    worker = models.ForeignKey(Worker, models.RESTRICT, related_name="answers")
    assignment = models.ForeignKey(Assignment, models.RESTRICT, related_name="answers")
    content = models.JSONField()
    choice = models.CharField(max_length=40, help_text="The content, as a vote")
    status = models.CharField(max_length=10, choices=Status)
    seconds = models.FloatField(null=True, help_text="As the worker's browser measured it")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "worker"], name="one_vote")]

    def __str__(self) -> str:
        return f"{self.worker}: {self.choice}"
