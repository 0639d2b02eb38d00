import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from statistics import median

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models, transaction

from annotation.consensus.accuracy import PROVEN_UP_TO, Accuracy, balanced_accuracy
from common.bulk import update_rows
from datasets.models import Image, Project


def new_pseudonym() -> str:
    return f"w-{secrets.token_hex(5)}"


def new_link_key() -> str:
    return secrets.token_hex(8)


def erased_id(project: Project, external_id: str) -> str:
    """Stands for an erased marketplace id. It lets that account be recognised, and not read."""
    salted = f"{project.created_at.timestamp()}:{external_id}"
    return f"erased-{hashlib.sha256(salted.encode()).hexdigest()[:32]}"


class ConsentVersion(models.Model):
    """The words that a worker agreed to, kept after the study's own have changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="consent_versions")
    number = models.PositiveIntegerField()
    document = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_version")]

    def __str__(self) -> str:
        return f"consent version {self.number}"


class Worker(models.Model):
    """One person in one project, known by their link or their marketplace, not their browser."""

    MAX_NAME_LENGTH = 150
    # Set by whoever read this row under its lock, and will drop it with the transaction.
    is_locked = False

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
    marketplace = models.CharField(max_length=20, blank=True, help_text="Empty if invited")
    external_id = models.CharField(max_length=64, blank=True, help_text="Never exported")
    link_key = models.CharField(max_length=16, default=new_link_key)
    consent = models.ForeignKey(ConsentVersion, models.RESTRICT, null=True, related_name="+")
    withdrawn_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    voided_at = models.DateTimeField(null=True, help_text="When a curator undid all their work")
    voiding_owed = models.BooleanField(
        default=False, db_default=False, help_text="Some answers are yet to follow `voided_at`"
    )
    erased_at = models.DateTimeField(null=True, help_text="When an owner erased who they are")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_worker_per_curator"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="one_pseudonym"),
            models.UniqueConstraint(
                fields=["project", "marketplace", "external_id"],
                condition=~models.Q(marketplace=""),
                name="one_worker_per_account",
            ),
        ]
        indexes = [
            models.Index(
                fields=["project"],
                condition=models.Q(voiding_owed=True),
                name="worker_voiding_owed",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_curator(self) -> bool:
        return self.user_id is not None

    @property
    def is_invited(self) -> bool:
        return not self.is_curator and not self.marketplace

    def lock(self) -> None:
        """Make their requests take turns, and see any voiding or withdrawal that came first."""
        if self.is_locked:
            return
        same = Worker.objects.filter(pk=self.pk).select_for_update(no_key=True)
        self.voided_at, self.withdrawn_at = same.values_list("voided_at", "withdrawn_at").get()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A transaction under their lock: the caller's, if it has that already."""
        with nullcontext() if self.is_locked else transaction.atomic():
            self.lock()
            yield

    def log(self, what: str, reason: str, *, stage: str = "", actor: User | None = None) -> None:
        self.events.create(what=what, reason=reason, stage=stage, actor=actor)


class Standing(models.Model):
    """A worker in one stage. `record` is derived from their answers to gold."""

    # Derived from all their answers, in the background and not under their lock.
    LEARNT_FIELDS = ("agreement", "suspicion", "check_share", "takes_hard", "weights", "planted")

    class State(models.TextChoices):
        CANDIDATE = "candidate"
        QUALIFIED = "qualified"
        SUSPENDED = "suspended"

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="standings", db_index=False)
    stage = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.CANDIDATE)
    set_by_curator = models.BooleanField(default=False)
    tutorial_done = models.BooleanField(default=False)
    failed_tests = models.PositiveSmallIntegerField(default=0)
    record = models.JSONField(default=dict, help_text="[right, asked] for each class of gold")
    record_after_id = models.BigIntegerField(default=0, help_text="Answers up to this are forgiven")
    recent_paces = models.JSONField(default=list, help_text="Seconds per answer, on the last pages")
    is_too_fast = models.BooleanField(default=False)
    misses_gold = models.BooleanField(default=False, help_text="Their answers cannot be scored")
    last_page_at = models.DateTimeField(null=True)
    bookmark = models.BigIntegerField(
        default=0, help_text="Before this place in the queue there is nothing for them"
    )
    bookmarked_at = models.DateTimeField(null=True)
    skipped_ids = models.JSONField(default=list, help_text="Questions that they lately left out")
    recount_owed = models.BooleanField(
        default=False, help_text="Just qualified, so answers that were waiting can count"
    )

    answer_count = models.PositiveIntegerField(default=0, help_text="Of those that are watched")
    run_choice = models.CharField(max_length=40, blank=True, help_text="Their latest answer")
    run_length = models.PositiveIntegerField(default=0, help_text="How often in a row it was that")
    weighing_owed = models.BooleanField(default=False, help_text="No fit has seen their last page")
    watched_after_id = models.BigIntegerField(default=0, help_text="Pages up to this are excused")
    careless_from_id = models.BigIntegerField(
        null=True, help_text="While they are stopped for carelessness: the page on which it began"
    )
    agreement = models.JSONField(default=dict, help_text="[agreed, compared] for each class")
    suspicion = models.FloatField(null=True, help_text="The chance that they are careless")
    check_share = models.FloatField(
        default=0, help_text="Of their next page, to settle a suspicion"
    )
    takes_hard = models.BooleanField(default=False, help_text="Split votes go to them first")
    weights = models.JSONField(default=dict, help_text="By choice, under the learned rule")
    planted = models.JSONField(
        default=dict, db_default={}, help_text="Wrong boxes `shown` and `accepted`, and `suspicion`"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "stage"], name="one_standing")]
        indexes = [
            models.Index(
                fields=["worker"],
                condition=models.Q(recount_owed=True),
                name="standing_recount_owed",
            ),
            models.Index(
                fields=["worker"],
                condition=models.Q(weighing_owed=True),
                name="standing_weighing_owed",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.worker} is {self.state} in {self.stage}"

    @property
    def accuracy(self) -> Accuracy | None:
        return balanced_accuracy(self.record)

    @property
    def agreement_with_others(self) -> Accuracy | None:
        return balanced_accuracy(self.agreement)

    @property
    def is_proven(self) -> bool:
        """Their answers have shown that they look."""
        return self.suspicion is not None and self.suspicion <= PROVEN_UP_TO

    def save_as_worked(self) -> None:
        """All but what a fit may have written since it was read."""
        if not self.pk:
            self.save()
            return
        names = (field.name for field in self._meta.concrete_fields)
        update_rows([self], [name for name in names if name not in ("id", *self.LEARNT_FIELDS)])

    @property
    def pace(self) -> float | None:
        """Seconds per answer."""
        return float(median(self.recent_paces)) if self.recent_paces else None


class WorkerEvent(models.Model):
    """A line of a worker's history. No actor means Impasto itself, or the worker."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="events")
    stage = models.CharField(max_length=20, blank=True)
    what = models.CharField(max_length=60)
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.worker}: {self.what}"


class Report(models.Model):
    """A worker's word to the curators: about an image or, with none, about their own answers."""

    MAX_LENGTH = 1000

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="reports", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="reports")
    text = models.CharField(max_length=MAX_LENGTH)
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "image"], name="one_report")]

    def __str__(self) -> str:
        return self.text
