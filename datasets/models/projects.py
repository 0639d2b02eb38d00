from functools import cached_property
from typing import Self, TypeVar
from urllib.parse import quote

from django.conf import settings
from django.db import models

from datasets.study.rules import Rules
from datasets.study.taxonomy import MAX_DESCRIPTION_LENGTH, MAX_NAME_LENGTH

Row = TypeVar("Row", bound="TaxonomyRow")


class Licence(models.TextChoices):
    """By SPDX identifier."""

    CC_BY = "CC-BY-4.0", "CC BY 4.0"
    CC_BY_SA = "CC-BY-SA-4.0", "CC BY-SA 4.0"
    CC_BY_NC = "CC-BY-NC-4.0", "CC BY-NC 4.0"
    CC0 = "CC0-1.0", "CC0 1.0"


class Project(models.Model):
    LARGE_FROM_IMAGES, LARGE_FROM_PAIRS = 2000, 30_000

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    slug = models.SlugField(max_length=MAX_NAME_LENGTH, unique=True, allow_unicode=True)
    rules_document = models.JSONField()
    study_revision = models.PositiveIntegerField(default=0, help_text="Counts changes to the study")
    one_vote_crowd_confirmed = models.BooleanField(
        default=False, help_text="A curator chose to let a single stranger's vote settle a label"
    )
    pictures_remade = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Counts repairs, after which browsers must fetch again"
    )
    origin = models.TextField(blank=True, help_text="The source that a command made it from")
    created_at = models.DateTimeField(auto_now_add=True)

    description = models.TextField(
        max_length=5000, blank=True, help_text="What the dataset is, and why it was made"
    )
    creators = models.CharField(max_length=500, blank=True, help_text="Whom to credit")
    licence = models.CharField(
        max_length=20, choices=Licence, blank=True, help_text="Of the labels, not the images"
    )
    is_published = models.BooleanField(default=False, help_text="Anyone may browse and download")

    removed_at = models.DateTimeField(
        null=True, help_text="From then on it holds only its releases and its ledger"
    )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        # Spelt out, since `reverse` would have a command import every view.
        return f"/p/{quote(self.slug)}/"

    @property
    def rules(self) -> Rules:
        return Rules.model_validate(self.rules_document)

    @cached_property
    def is_large(self) -> bool:
        """By its images, or by those times its materials."""
        enough = self.LARGE_FROM_PAIRS // max(1, self.materials.live().count())
        return self.images.all()[min(self.LARGE_FROM_IMAGES - 1, enough) :].exists()

    @property
    def licence_url(self) -> str:
        return f"https://spdx.org/licenses/{self.licence}.html" if self.licence else ""


class ProjectName(models.Model):
    """A name that a project answers to beside its slug, which renaming leaves as it is."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="other_names")
    slug = models.SlugField(max_length=MAX_NAME_LENGTH, allow_unicode=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "slug"], name="one_other_name")]

    def __str__(self) -> str:
        return self.slug


class Member(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        CURATOR = "curator"
        VIEWER = "viewer"

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class TaxonomyQuerySet(models.QuerySet[Row]):
    def live(self) -> Self:
        return self.filter(retired=False)


class TaxonomyRow(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.CharField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    position = models.PositiveIntegerField()
    retired = models.BooleanField(default=False, help_text="Removed from the study")

    objects = TaxonomyQuerySet.as_manager()

    class Meta:
        abstract = True
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name


class Material(TaxonomyRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="materials")
    category_id = models.PositiveIntegerField(help_text="Its id in every export; never reused")
    supercategory = models.TextField(blank=True, db_default="", help_text="Its group in COCO files")
    waits = models.BooleanField(
        default=False, db_default=False, help_text="Nobody is asked about it for now"
    )

    class Meta(TaxonomyRow.Meta):
        constraints = [
            models.UniqueConstraint(fields=["project", "category_id"], name="one_category_id"),
            models.UniqueConstraint(
                fields=["project", "name"],
                condition=models.Q(retired=False),
                name="one_material_name",
            ),
        ]

    @property
    def live_fine_labels(self) -> list["FineLabel"]:
        """It makes use of a prefetch, which a filter would not."""
        return [label for label in self.fine_labels.all() if not label.retired]


# For any row that has a material. Not a join, which a database may take as the place to start.
IN_STUDY = ~models.Q(material__in=Material.objects.filter(retired=True).values("id"))


class FineLabel(TaxonomyRow):
    material = models.ForeignKey(Material, models.CASCADE, related_name="fine_labels")

    class Meta(TaxonomyRow.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["material", "name"],
                condition=models.Q(retired=False),
                name="one_fine_label_name",
            )
        ]
