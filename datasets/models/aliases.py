from django.db import models

from datasets.models.images import Image


class Alias(models.Model):
    """Another name under which an image's file was imported. Tables may use either."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="aliases")
    name = models.TextField()

    def __str__(self) -> str:
        return self.name
