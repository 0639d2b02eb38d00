from django.db import models

from datasets.models.images import Image
from datasets.models.labels import Region
from datasets.models.projects import Project


class SavedSubset(models.Model):
    """Images or regions that a curator has kept under a name. It says nothing of their labels."""

    class Crowd(models.TextChoices):
        AS_USUAL = "as_usual", "In their turn"
        FIRST = "first", "These first"
        ALONE = "alone", "Only these"

    project = models.ForeignKey(Project, models.CASCADE, related_name="saved_subsets")
    name = models.CharField(max_length=100)
    # For a subset of regions, those that they are in.
    images = models.ManyToManyField(Image, related_name="saved_subsets")
    regions = models.ManyToManyField(Region, related_name="saved_subsets")
    is_of_regions = models.BooleanField(default=False)
    crowd = models.CharField(max_length=10, choices=Crowd, default=Crowd.AS_USUAL)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_saved_subset")]

    def __str__(self) -> str:
        return self.name
