from django.db import models

from annotation.models.ledger import Task
from annotation.models.questions import Answer
from datasets.models import Region


class DrawnBox(models.Model):
    """A worker's box behind a region. A region that has lost all its support keeps its last."""

    region = models.ForeignKey(Region, models.CASCADE, related_name="drawn_boxes", db_index=False)
    # An answer goes only together with its regions. A cascade would load each one to delete it.
    answer = models.ForeignKey(Answer, models.DO_NOTHING, related_name="+")
    instance = models.PositiveSmallIntegerField(help_text="Its place in the answer, from 0")

    class Meta:
        verbose_name_plural = "drawn boxes"
        constraints = [models.UniqueConstraint(fields=["region", "answer"], name="one_box_each")]

    def __str__(self) -> str:
        return f"box {self.instance} of answer {self.answer_id}"


class RemovedBoxes(models.Model):
    """Boxes of a task that were drawn on images which have gone. They still earn their bonus."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="removed_boxes")
    drawn = models.PositiveIntegerField()
    accepted = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "removed boxes"

    def __str__(self) -> str:
        return f"{self.accepted} of {self.drawn} boxes"
