from django.db import models

from annotation.models.ledger import Task


class RemovedBoxes(models.Model):
    """Boxes of a task that were drawn on images which have gone. They still earn their bonus."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="removed_boxes")
    drawn = models.PositiveIntegerField()
    accepted = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "removed boxes"

    def __str__(self) -> str:
        return f"{self.accepted} of {self.drawn} boxes"
