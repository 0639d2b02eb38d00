from django.db import models

from datasets.models.images import Image
from datasets.models.projects import Project


class RemovedImage(models.Model):
    """A curator's word that an image is to go. It outlives it, so that `up` leaves it out."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="removed_images")
    image = models.OneToOneField(
        Image, models.SET_NULL, null=True, related_name="removal", help_text="Until it has gone"
    )
    sha256 = models.CharField(max_length=64)
    source_name = models.TextField()
    source_stamp = models.CharField(max_length=80, blank=True)

    def __str__(self) -> str:
        return self.source_name


class Leftover(models.Model):
    """Stored files whose rows have gone: an image's, by its hash, or else a file or a folder."""

    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    name = models.TextField(blank=True, help_text="In storage. A folder's ends in a slash")
    is_cleared = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(is_cleared=False), name="leftover_owed")
        ]

    def __str__(self) -> str:
        return self.sha256 or self.name


class LastId(models.Model):
    """The highest id that a table had when rows were removed from it. None is given twice."""

    table = models.CharField(max_length=100, unique=True)
    value = models.BigIntegerField()

    def __str__(self) -> str:
        return self.table
