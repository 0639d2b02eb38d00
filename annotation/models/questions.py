from django.conf import settings
from django.db import models
from django.db.models import F, Q

from annotation.consensus.rules import DOUBTFUL, UNDECIDED
from annotation.models.experiments import Trial
from annotation.models.instructions import InstructionsVersion
from annotation.models.ledger import Task
from annotation.models.workers import Worker
from datasets.models import Image, Material, Project, Region

HAS_OPEN_SLOT = Q(needed__gt=F("held"))
SPLIT_OUTCOMES, DOUBTED_UNDER = [DOUBTFUL, UNDECIDED], 0.7
IS_SPLIT_OR_DOUBTED = Q(outcome__in=SPLIT_OUTCOMES) | Q(probability__lt=DOUBTED_UNDER)


class Question(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        DECIDED = "decided"
        CANCELLED = "cancelled"

    class Rank(models.IntegerChoices):
        PART_ANSWERED = 0
        FRESH = 1
        # Until its next vote, so that what nobody can answer does not block the head of the queue.
        PASSED_OVER = 2

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    stage = models.CharField(max_length=20)
    subject_key = models.CharField(max_length=60)
    image = models.ForeignKey(Image, models.CASCADE, related_name="questions")
    material = models.ForeignKey(Material, models.CASCADE, related_name="+", db_index=False)
    region = models.ForeignKey(
        Region, models.CASCADE, null=True, related_name="questions", db_index=False
    )
    trial = models.ForeignKey(
        Trial, models.CASCADE, null=True, related_name="questions", db_index=False
    )
    rule = models.JSONField(help_text="The stopping rule that it is asked under")
    gets_all_votes = models.BooleanField(default=False, help_text="In the agreement sample")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    tally = models.JSONField(default=dict, help_text="Counted answers by choice")
    support = models.JSONField(default=dict, help_text="Their weights, if the rule weighs them")
    votes = models.SmallIntegerField(default=0, help_text="The tally's sum")
    dissent = models.SmallIntegerField(default=0, help_text="Votes for any but the leading choice")
    outcome = models.CharField(max_length=40, blank=True)
    prior = models.JSONField(
        null=True, help_text="The `log_odds` that each choice starts from, and if by the `picture`"
    )
    probability = models.FloatField(null=True, help_text="That the outcome is right, once fitted")

    needed = models.SmallIntegerField(help_text="The fewest further votes that could settle it")
    held = models.SmallIntegerField(default=0, help_text="Live leases and pending answers")
    rank = models.SmallIntegerField(choices=Rank, default=Rank.FRESH)
    turn = models.BigIntegerField(default=0, help_text="Its order within its rank")
    place = models.BigIntegerField(default=0, help_text="Questions are asked in order of this")
    label_owed = models.BooleanField(
        default=False, help_text="Its outcome or votes have changed since its label was written"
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
                fields=["project", "stage", "place", "id"],
                condition=HAS_OPEN_SLOT,
                name="question_open",
            ),
            models.Index(
                fields=["project", "stage", "material", "place", "id"],
                condition=HAS_OPEN_SLOT,
                name="question_open_by_material",
            ),
            models.Index(
                fields=["project", "id"], condition=Q(label_owed=True), name="question_label_owed"
            ),
            models.Index(
                fields=["project", "image", "material", "stage"],
                condition=Q(state="open"),
                name="question_open_by_image",
            ),
            models.Index(
                fields=["project", "stage"],
                condition=Q(state="cancelled"),
                name="question_cancelled",
            ),
            models.Index(
                fields=["image", "material"], condition=Q(stage="clicks"), name="question_of_boxes"
            ),
            models.Index(fields=["project"], condition=IS_SPLIT_OR_DOUBTED, name="question_split"),
            models.Index(
                fields=["trial"], condition=Q(trial__isnull=False), name="question_of_trial"
            ),
            models.Index(
                fields=["region"], condition=Q(region__isnull=False), name="question_of_region"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.stage} {self.subject_key}"

    @property
    def is_pictured(self) -> bool:
        return bool(self.prior and self.prior["picture"])


class Gold(models.Model):
    """A question whose answer a curator vouches for. It may gain boxes; a change replaces it."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="golds")
    project = models.ForeignKey(Project, models.CASCADE, related_name="golds")
    truth = models.JSONField()
    group = models.CharField(max_length=40, help_text="Pages take equally from each group")
    is_exhaustive = models.BooleanField(default=False, help_text="No instance is left unboxed")
    is_revealed = models.BooleanField(default=False, help_text="A tutorial has told its answer")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["question"], condition=Q(retired_at=None), name="one_live_gold"
            )
        ]

    def __str__(self) -> str:
        return f"Gold: {self.question}"


class Page(models.Model):
    """A page of questions leased to one worker. While `leased`, it holds their slots."""

    class State(models.TextChoices):
        LEASED = "leased"
        LAPSED = "lapsed"
        SUBMITTED = "submitted"

    class Kind(models.TextChoices):
        WORK = "work"
        TUTORIAL = "tutorial"
        TEST = "test"
        # Real questions, whose answers count only once a curator has qualified the worker by eye.
        TRIAL = "trial"

    REAL_WORK = (Kind.WORK, Kind.TRIAL)
    # What an item holds under this key never leaves the server.
    UNSHOWN = "unshown"
    # By question id. Set by whoever has just read its questions, to spare a statement.
    image_ids: dict[int, int] | None = None

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="pages", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="pages")
    pay = models.CharField(max_length=100, blank=True, help_text="As an invited worker was told")
    stage = models.CharField(max_length=20)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.WORK)
    question_ids = models.JSONField(help_text="In the order of the page")
    gold_ids = models.JSONField(help_text="For each position: its gold, or null")
    check_ids = models.JSONField(default=list, help_text="Its settled questions, asked as checks")
    items = models.JSONField(help_text="What the worker was shown; answers are checked against it")
    # With no constraint, which would have every lease lock the same row. No version is deleted.
    instructions = models.ForeignKey(
        InstructionsVersion,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_constraint=False,
        db_index=False,
        help_text="Those that it came with. Null if it is from before they were recorded",
    )
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    leased_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    submitted_at = models.DateTimeField(null=True)
    submission_digest = models.CharField(max_length=64, blank=True)
    saved_answers = models.PositiveSmallIntegerField(default=0)
    seconds = models.FloatField(default=0, help_text="The browser's figure, within the server's")
    notice = models.TextField(blank=True, help_text="What the worker was told on submitting")
    feedback = models.JSONField(default=list, help_text="A tutorial's verdict on each answer")

    class Meta:
        indexes = [
            models.Index(fields=["worker", "state", "stage"], name="page_by_worker"),
            models.Index(fields=["state", "expires_at"], name="page_by_expiry"),
            models.Index(
                fields=["instructions", "saved_answers"],
                condition=Q(saved_answers__gt=0),
                name="page_by_instructions",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.stage} page {self.pk}"

    @property
    def shown_items(self) -> list[dict[str, object]]:
        return [{key: it[key] for key in it if key != self.UNSHOWN} for it in self.items]

    @property
    def slot_question_ids(self) -> list[int]:
        """Gold takes no slot."""
        return [pk for pk, gold in zip(self.question_ids, self.gold_ids, strict=True) if not gold]


class Answer(models.Model):
    """The record. Its content never changes."""

    class Status(models.TextChoices):
        # It holds its slot until the marketplace confirms who gave it.
        PENDING = "pending"
        # No such word came in time.
        UNVERIFIED = "unverified"
        COUNTED = "counted"
        # It came after the outcome, or from someone who was not qualified then.
        SURPLUS = "surplus"
        VOID = "void"
        # From the page on which its worker turned careless.
        SET_ASIDE = "set_aside"
        GOLD = "gold"

    question = models.ForeignKey(Question, models.RESTRICT, related_name="answers", db_index=False)
    worker = models.ForeignKey(Worker, models.RESTRICT, related_name="answers")
    page = models.ForeignKey(Page, models.RESTRICT, related_name="answers")
    content = models.JSONField()
    choice = models.CharField(max_length=40, help_text="The content, as a vote")
    weight = models.FloatField(null=True, help_text="What it counts for, if its rule asks")
    status = models.CharField(max_length=10, choices=Status)
    was_counted = models.BooleanField(default=False, help_text="Before it was taken out")
    is_check = models.BooleanField(default=False, help_text="Asked again to measure its worker")
    seconds = models.FloatField(null=True, help_text="As the worker's browser measured it")

    gold = models.ForeignKey(
        Gold, models.RESTRICT, null=True, related_name="answers", db_index=False
    )
    score = models.FloatField(null=True, help_text="Against gold, 0 to 1; null if it tells nothing")
    is_right = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "worker"], name="one_vote")]
        indexes = [
            models.Index(
                fields=["worker", "id"], condition=Q(is_right__isnull=False), name="answer_graded"
            ),
            models.Index(fields=["gold"], condition=Q(gold__isnull=False), name="answer_to_gold"),
        ]

    def __str__(self) -> str:
        return f"{self.worker}: {self.choice}"
