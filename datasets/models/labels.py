from collections.abc import Collection

from django.conf import settings
from django.db import models
from django.db.models import Case, F, Q, When

from common.bulk import upsert_rows
from datasets.models.images import Image
from datasets.models.makers import CORRECTED, Maker
from datasets.models.projects import IN_STUDY, FineLabel, Material, Project


class Origin(models.TextChoices):
    WORKER = "worker"
    CURATOR = "curator"
    IMPORT = "import"
    MODEL = "model"


class Review(models.TextChoices):
    UNREVIEWED = "unreviewed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    # A model's region that gave way to a later version's or to what people said, or one whose
    # adding a curator took back.
    REPLACED = "replaced"


class Attention(models.TextChoices):
    """The most that a person has done to an outline which they did not draw."""

    UNSEEN = "unseen"
    SEEN = "seen"
    CORRECTED = "corrected"


# Of a region, in the order that `attention_of` takes them.
ATTENTION_FIELDS = ("outline__origin", "outline__maker", "outline__review", "outline__is_seen")


def attention_of(origin: str, maker: str | None, review: str, is_seen: bool) -> Attention | None:
    """None for an outline that a person drew, here or elsewhere."""
    if CORRECTED.search(maker or ""):
        return Attention.CORRECTED
    if origin != Origin.MODEL:
        return None
    return Attention.SEEN if is_seen or review == Review.ACCEPTED else Attention.UNSEEN


DISCARDED = (Review.REJECTED, Review.REPLACED)
# Regions that a person drew, or that a worker took from a model's proposals instead of drawing.
FROM_PEOPLE = ~Q(origin="model") | Q(audit="checked")
# Those, and the model's own that people have passed.
VOUCHED_FOR = FROM_PEOPLE | Q(review=Review.ACCEPTED) | Q(audit="verified")
# Voted out, or drawn only by workers whose work was undone.
DOUBTS = {"fine_state": "not_material", "support": 0, "audit": "failed"}
IN_DOUBT = Q(*DOUBTS.items(), _connector=Q.OR)
# An index holds just these, so that a sweep need not pass millions that will never be embedded.
PEOPLES_VECTOR_OWED = Q(vector_owed=True) & FROM_PEOPLE & ~Q(review="rejected")
SEARCH_OWED = Q(search_owed=True) & ~Q(review="replaced") & ~Q(review="rejected")
# For an image or a region whose pixels have changed.
VECTORS_OWED = {"vector_owed": True, "search_owed": True}


def by_votes(field: str, origin_field: str) -> Case:
    """What is known of the votes' label, which is null where another has taken its place."""
    return Case(When(Q((origin_field, Origin.WORKER)), then=F(field)))


PRESENCE_PROBABILITY = by_votes("probability", "origin")
FINE_PROBABILITY = by_votes("fine_probability", "fine_origin")


class Presence(models.Model):
    """Whether a material is in an image. No row means unknown, which is not absent.

    `state` and `origin` follow from the `by_` fields and the regions: see `labels.derived`.
    """

    class State(models.TextChoices):
        PRESENT = "present"
        DOUBTFUL = "doubtful"
        ABSENT = "absent"

    image = models.ForeignKey(Image, models.CASCADE, related_name="presences", db_index=False)
    material = models.ForeignKey(Material, models.CASCADE, related_name="presences")
    state = models.CharField(max_length=10, choices=State)
    origin = models.CharField(max_length=10, choices=Origin)
    by_curator = models.CharField(max_length=10, choices=State, blank=True)
    by_import = models.CharField(max_length=10, choices=State, blank=True)
    by_votes = models.CharField(max_length=10, choices=State, blank=True)
    by_boxes = models.CharField(
        max_length=10,
        choices=State,
        blank=True,
        default="",
        db_default="",
        help_text="What workers found who were asked for boxes with no presence stage before",
    )
    votes = models.JSONField(default=dict, help_text="Counted votes by choice")
    probability = models.FloatField(null=True, help_text="That `by_votes` is right")
    is_pictured = models.BooleanField(default=False, help_text="The picture's prior helped it")
    withdrawn_reviews = models.JSONField(
        default=dict, help_text="By region id, the reviews that marking it absent overwrote"
    )
    times_reasked = models.PositiveSmallIntegerField(
        default=0, help_text="How often a curator has asked for its boxes again"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "material"], name="one_presence")]

    def __str__(self) -> str:
        return f"{self.material} is {self.state} in {self.image}"


class RegionQuerySet(models.QuerySet["Region"]):
    def store(self, regions: Collection["Region"], *fields: str) -> None:
        """An upsert of rows that exist, without bulk_update's CASE for every cell."""
        if "x0" in fields:
            fields += tuple(VECTORS_OWED)
            for region in regions:
                region.owe_vectors()
        upsert_rows(list(regions), ["id"], fields)

    def standing(self) -> "RegionQuerySet":
        """Not withdrawn, and of a material that is still in the study."""
        return self.filter(IN_STUDY).exclude(review__in=DISCARDED)

    def exportable(self) -> "RegionQuerySet":
        """Standing, less those in doubt that no curator has restored."""
        return self.standing().exclude(IN_DOUBT, review=Review.UNREVIEWED)

    def awaiting_audit(self) -> "RegionQuerySet":
        return self.standing().filter(audit_set__isnull=False, audit_votes={})

    def replaceable(self, kind: str) -> "RegionQuerySet":
        """Made by a version of this kind of model, here or elsewhere, and judged by nobody."""
        unjudged = [Region.Audit.UNASKED, Region.Audit.ASKED]
        return self.filter(maker__kind=kind, review=Review.UNREVIEWED, audit__in=unjudged)


class Region(models.Model):
    """One instance of a material. Coordinates are continuous: pixel (0, 0) spans 0 to 1."""

    class FineState(models.TextChoices):
        UNKNOWN = "unknown"
        LABELLED = "labelled"
        UNDECIDED = "undecided"
        NOT_MATERIAL = "not_material", "Not this material"

    class Audit(models.TextChoices):
        UNASKED = "unasked"
        ASKED = "asked"
        VERIFIED = "verified"
        FAILED = "failed"
        # In no audit: a worker accepted or mended it in place of drawing. `support` counts them.
        CHECKED = "checked"

    project = models.ForeignKey(Project, models.CASCADE, related_name="regions", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="regions")
    material = models.ForeignKey(Material, models.CASCADE, related_name="regions")
    support = models.PositiveSmallIntegerField(
        null=True, help_text="How many workers' counted answers hold it; null if not from workers"
    )
    relabelled_from = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="+",
        db_index=False,
        help_text="Of another material",
    )

    x0 = models.FloatField()
    y0 = models.FloatField()
    x1 = models.FloatField()
    y1 = models.FloatField()
    extreme_points = models.JSONField(null=True, help_text="Four [x, y] pairs, as clicked")
    corrections = models.JSONField(null=True, help_text="Clicks that mend a machine's outline")
    is_crowd = models.BooleanField(default=False, help_text="COCO's iscrowd, kept from an import")
    score = models.FloatField(null=True)
    origin = models.CharField(max_length=10, choices=Origin)
    review = models.CharField(max_length=10, choices=Review, default=Review.UNREVIEWED)
    is_displaced = models.BooleanField(
        default=False, help_text="Replaced only for as long as what people say contradicts it"
    )

    # The version that proposed it, even if a curator has since moved it.
    maker = models.ForeignKey(Maker, models.PROTECT, null=True, related_name="+", db_index=False)
    audit = models.CharField(max_length=10, choices=Audit, default=Audit.UNASKED)
    audit_set = models.PositiveIntegerField(null=True, help_text="Sets are asked about in order")
    audit_votes = models.JSONField(default=dict, help_text="Counted votes by choice")

    fine_state = models.CharField(max_length=12, choices=FineState, default=FineState.UNKNOWN)
    fine_label = models.ForeignKey(FineLabel, models.RESTRICT, null=True, related_name="regions")
    fine_votes = models.JSONField(default=dict, help_text="Counted votes by label name")
    fine_probability = models.FloatField(null=True, help_text="That the votes' outcome is right")
    fine_is_pictured = models.BooleanField(default=False, help_text="The picture's prior helped it")
    fine_origin = models.CharField(max_length=10, choices=Origin, blank=True)
    # The version that last suggested a fine label.
    fine_maker = models.ForeignKey(
        Maker, models.PROTECT, null=True, related_name="+", db_index=False
    )

    outline_owed = models.BooleanField(default=True)
    outline_error = models.TextField(blank=True, help_text="Why the last try made no outline")
    vector_owed = models.BooleanField(
        default=True, db_default=True, help_text="The index has not seen what is in this box"
    )
    search_owed = models.BooleanField(default=True, db_default=True, help_text="Nor has search's")

    objects = RegionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(x0__gte=0, y0__gte=0, x1__gt=F("x0"), y1__gt=F("y0")),
                name="region_has_area",
            ),
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="region_by_project"),
            models.Index(
                fields=["relabelled_from"],
                condition=Q(relabelled_from__isnull=False),
                name="region_relabelled",
            ),
            models.Index(
                fields=["project", "maker"],
                condition=Q(maker__isnull=False),
                name="region_by_maker",
            ),
            models.Index(
                fields=["project"], condition=Q(outline_error__gt=""), name="region_outline_failed"
            ),
            models.Index(
                fields=["project", "id"], condition=Q(outline_owed=True), name="region_outline_owed"
            ),
            models.Index(
                fields=["project", "id"], condition=PEOPLES_VECTOR_OWED, name="region_vector_owed"
            ),
            models.Index(
                fields=["project", "id"], condition=SEARCH_OWED, name="region_search_owed"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.material} in {self.image}"

    def owe_vectors(self) -> None:
        self.vector_owed = self.search_owed = True

    @property
    def box_xyxy(self) -> tuple[float, float, float, float]:
        return self.x0, self.y0, self.x1, self.y1

    @property
    def is_awaiting_review(self) -> bool:
        return self.review == Review.UNREVIEWED

    @property
    def is_open_guess(self) -> bool:
        """A model's own, which stands and gives way to people."""
        is_unjudged = self.is_awaiting_review and self.audit != Region.Audit.CHECKED
        return bool(self.maker_id) and is_unjudged and not self.is_left_out

    @property
    def has_trusted_fine_label(self) -> bool:
        """Not none, and not just a model's suggestion."""
        return self.fine_label_id is not None and self.fine_origin != Origin.MODEL

    @property
    def is_left_out(self) -> bool:
        """For a reason of its own. `exportable` also leaves out a retired material's regions.

        Those still count for what is derived, so that all is as it was if the material returns.
        """
        in_doubt = any(getattr(self, field) == value for field, value in DOUBTS.items())
        return self.review in DISCARDED or (in_doubt and self.is_awaiting_review)


class JudgedBox(models.Model):
    """A model's box that a worker has accepted, mended or rejected. No guess stands in its place.

    It is derived from the counted answers, and outlasts the region that was shown.
    """

    image = models.ForeignKey(Image, models.CASCADE, related_name="judged_boxes")
    material = models.ForeignKey(Material, models.CASCADE, related_name="+", db_index=False)
    question_id = models.BigIntegerField(help_text="Whose answers it follows")
    box_xyxy = models.JSONField()

    class Meta:
        verbose_name_plural = "judged boxes"

    def __str__(self) -> str:
        return f"A model's box of {self.material} in {self.image}"


class Outline(models.Model):
    region = models.OneToOneField(Region, models.CASCADE, primary_key=True, related_name="outline")
    segmentation = models.JSONField(help_text="COCO polygons, or compressed RLE")
    area = models.BigIntegerField(help_text="In pixels")
    maker = models.ForeignKey(Maker, models.PROTECT, null=True, related_name="+", db_index=False)
    origin = models.CharField(max_length=10, choices=Origin)
    review = models.CharField(max_length=10, choices=Review, default=Review.UNREVIEWED)
    is_seen = models.BooleanField(
        default=False, db_default=False, help_text="It was on the screen of whoever clicked"
    )
    quality = models.FloatField(null=True, help_text="A machine's estimate of its own IoU")

    def __str__(self) -> str:
        return f"Outline of {self.region}"

    @property
    def attention(self) -> Attention | None:
        return attention_of(self.origin, self.maker_id, self.review, self.is_seen)


class Flag(models.Model):
    """Something that a curator should look at."""

    class Kind(models.TextChoices):
        NONE_FOUND = "none_found"
        # The material is present by its votes, but curators rejected all its regions.
        NONE_LEFT = "none_left"
        NOT_MATERIAL = "not_material"
        # Every answer behind the region was voided.
        UNSUPPORTED = "unsupported"
        # The material has regions, but the votes no longer say that it is present.
        CONTRADICTED = "contradicted"
        # The material map strongly disagrees with an absent, or with a present.
        MODEL_SEES_IT = "model_sees_it"
        MODEL_SEES_NONE = "model_sees_none"

    project = models.ForeignKey(Project, models.CASCADE, related_name="flags")
    kind = models.CharField(max_length=20, choices=Kind)
    image = models.ForeignKey(Image, models.CASCADE, related_name="flags")
    material = models.ForeignKey(Material, models.CASCADE, related_name="flags")
    region = models.ForeignKey(Region, models.CASCADE, null=True, related_name="flags")
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "image", "material"],
                condition=Q(region=None),
                name="one_flag_per_presence",
            ),
            models.UniqueConstraint(fields=["kind", "region"], name="one_flag_per_region"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.material} in {self.image}"
