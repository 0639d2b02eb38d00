from django.conf import settings
from django.db import models

from datasets.models.images import Image
from datasets.models.labels import Region
from datasets.models.projects import Material, Project


class Decision(models.Model):
    """One act of a curator. Within a project, ids rise in the order in which they took effect."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="decisions", db_index=False)
    curator = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_flag_ids = models.JSONField(default=list)
    is_undoable = models.BooleanField(default=True)
    undoes = models.OneToOneField("self", models.RESTRICT, null=True, related_name="undone_by")

    class Meta:
        indexes = [models.Index(fields=["project", "id"], name="decision_by_project")]

    def __str__(self) -> str:
        return f"Decision {self.pk}"


class Change(models.Model):
    """What a decision did to one label: a region or, with none, a material's presence."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="changes")
    image = models.ForeignKey(Image, models.CASCADE, related_name="changes")
    material = models.ForeignKey(Material, models.CASCADE, related_name="+", db_index=False)
    region = models.ForeignKey(Region, models.CASCADE, null=True, related_name="changes")
    summary = models.TextField(help_text="It follows the curator's name: “accepted it”")
    before = models.JSONField(null=True, help_text="What it overwrote; null if the label is new")

    def __str__(self) -> str:
        return self.summary
