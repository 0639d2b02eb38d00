from collections import Counter
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation import money
from annotation.models.campaigns import Campaign, Listing, new_key
from annotation.models.fields import MoneyField
from annotation.models.workers import Worker


class Task(models.Model):
    """One worker at one paid task: a HIT's assignment, a Prolific submission, an invited page.

    Change it only under its worker's lock.
    """

    class State(models.TextChoices):
        STARTED = "started"
        # All its work is stored here.
        SAVED = "saved"
        # The marketplace has it too, and it awaits a decision.
        SUBMITTED = "submitted"
        APPROVED = "approved"
        PAID = "paid"
        REJECTING = "rejecting"
        REJECTED = "rejected"
        # Returned or out of time, so the marketplace will pay nothing for it.
        ABANDONED = "abandoned"

    AT_WORK = (State.STARTED, State.SAVED)
    ACCEPTED = (State.APPROVED, State.PAID)
    UNDECIDED = (State.SUBMITTED, State.APPROVED, State.REJECTING)

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="tasks", db_index=False)
    listing = models.ForeignKey(Listing, models.PROTECT, null=True, related_name="tasks")
    worker = models.ForeignKey(Worker, models.PROTECT, related_name="tasks")
    external_id = models.CharField(max_length=64, blank=True)
    return_to = models.CharField(max_length=100, blank=True, help_text="The marketplace's origin")
    receipt = models.CharField(max_length=24, default=new_key, help_text="Shown once it is saved")

    state = models.CharField(max_length=10, choices=State, default=State.STARTED)
    is_verified = models.BooleanField(default=False, help_text="The worker is who they said")
    standing_before = models.JSONField(default=dict, help_text="To put back if they were not")
    questions_left = models.PositiveIntegerField()
    answers = models.PositiveIntegerField(default=0)
    is_cut_short = models.BooleanField(default=False, help_text="There was no more work for them")
    is_withdrawn = models.BooleanField(default=False, help_text="They cut it short themselves")
    seconds = models.FloatField(null=True, help_text="How long it took, once saved")
    problem = models.TextField(blank=True, help_text="Why it needs a curator")
    reason = models.TextField(blank=True, help_text="The curator's, for not paying")
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )

    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField(null=True, help_text="For the marketplace's word")
    saved_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)
    approved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            # A returned assignment's id passes to the next worker.
            models.UniqueConstraint(fields=["listing", "external_id", "worker"], name="one_task")
        ]
        indexes = [models.Index(fields=["campaign", "state"], name="task_by_state")]

    def __str__(self) -> str:
        return self.external_id or f"task {self.pk}"

    def lock(self) -> None:
        """Take the worker's lock and read the task afresh."""
        self.worker.lock()
        fixed = ("campaign", "listing", "worker")
        self.refresh_from_db(fields=[f.name for f in self._meta.fields if f.name not in fixed])

    def is_paid_for(self) -> bool:
        """Or is about to be."""
        return self.payments.exclude(state=Payment.State.CANCELLED).exists()

    def bonuses_paid(self) -> Counter[Decimal]:
        """The amounts that the marketplace should show under this submission."""
        paid = self.carried_payments.filter(state=Payment.State.PAID, is_by_hand=False)
        return Counter(bonus.amount for bonus in paid.exclude(kind=Payment.Kind.REWARD))

    @property
    def awaits_verification(self) -> bool:
        return not self.is_verified and self.state in self.AT_WORK

    @property
    def share_done(self) -> Decimal:
        total = self.campaign.questions_per_task
        return Decimal(total - self.questions_left) / total

    @property
    def earned(self) -> Decimal:
        """The reward if the task was seen through, else its share of that."""
        is_whole = self.saved_at and self.listing_id
        return money.round_up(self.campaign.reward * (1 if is_whole else self.share_done))

    @property
    def unpaid(self) -> Decimal:
        """What it has earned beyond the payments that were made for it, or are about to be."""
        standing = [p.amount for p in self.payments.all() if p.state != Payment.State.CANCELLED]
        return max(money.ZERO, self.earned - sum(standing))


class Payment(models.Model):
    """A line of the ledger. Change it only under its campaign's lock (`budget.balanced`)."""

    class Kind(models.TextChoices):
        REWARD = "reward"
        BOXES = "boxes", "Box bonus"
        TOP_UP = "top_up", "Top-up"
        # For work whose reward the marketplace would not pay.
        COMPENSATION = "compensation"
        # For pages that came in after the compensation.
        LATE_WORK = "late_work", "Late work"

    class State(models.TextChoices):
        # A box bonus, reserved for every box drawn until it is known which are accepted.
        WAITING = "waiting"
        INTENDED = "intended"
        # It may have been paid. For invited workers: it is in the payout being made.
        SENT = "sent"
        # Neither we nor the marketplace can say whether it was paid, so a person must.
        UNKNOWN = "unknown"
        PAID = "paid"
        CANCELLED = "cancelled"

    IN_PLACE_OF_REWARD = (Kind.COMPENSATION, Kind.LATE_WORK)
    OPEN = (State.WAITING, State.INTENDED, State.SENT, State.UNKNOWN)

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="payments", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="payments")
    carrier = models.ForeignKey(
        Task,
        models.PROTECT,
        related_name="carried_payments",
        help_text="The submission that the marketplace files it under",
    )
    key = models.CharField(max_length=24, default=new_key, help_text="Its idempotency token")
    kind = models.CharField(max_length=12, choices=Kind)
    amount = MoneyField()
    fee = MoneyField()
    state = models.CharField(max_length=10, choices=State, default=State.INTENDED)
    problem = models.TextField(blank=True, help_text="Why it needs a curator")
    is_cleared = models.BooleanField(default=False, help_text="A curator checked that it is unpaid")
    is_by_hand = models.BooleanField(default=False, help_text="Paid outside any marketplace")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, help_text="When to look at it next")
    sent_at = models.DateTimeField(null=True)
    paid_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            # Nobody is paid twice for one task, whichever way.
            models.UniqueConstraint(
                fields=["task"],
                condition=Q(kind__in=["reward", "compensation"]) & ~Q(state="cancelled"),
                name="one_reward",
            ),
            models.UniqueConstraint(
                fields=["task"],
                condition=Q(kind="boxes") & ~Q(state="cancelled"),
                name="one_box_bonus",
            ),
            models.CheckConstraint(condition=Q(amount__gt=0, fee__gte=0), name="pays_something"),
        ]
        indexes = [models.Index(fields=["campaign", "state"], name="payment_by_state")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.campaign.show(self.amount)}"

    @property
    def cost(self) -> Decimal:
        return self.amount + self.fee

    def was_sent_before(self, moment: datetime) -> bool:
        return self.sent_at is not None and self.sent_at < moment
