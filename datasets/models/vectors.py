from django.db import models

from datasets.models.images import Image
from datasets.models.labels import Region
from datasets.models.projects import Project


class Vector(models.Model):
    """What a model sees in some pixels. It is out of date while its subject is owed another."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    model = models.CharField(max_length=40)
    numbers = models.BinaryField(help_text="In a form that depends on the model")

    class Meta:
        abstract = True


class ImageVector(Vector):
    image = models.ForeignKey(Image, models.CASCADE, related_name="vectors", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "model"], name="one_image_vector")]
        indexes = [models.Index(fields=["project", "model", "id"], name="image_vector_by_project")]

    def __str__(self) -> str:
        return f"Vector of {self.image}"


class RegionVector(Vector):
    region = models.ForeignKey(Region, models.CASCADE, related_name="vectors", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["region", "model"], name="one_region_vector")
        ]
        indexes = [models.Index(fields=["project", "model", "id"], name="region_vector_by_project")]

    def __str__(self) -> str:
        return f"Vector of {self.region}"
