from django.db import models
from django.urls import reverse

from datasets.models import Project, Region


class Experiment(models.Model):
    """Asks people about some regions for the sake of their answers. It changes no label."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="experiments")
    stage = models.CharField(max_length=20)
    title = models.CharField(max_length=80)
    prompt = models.CharField(max_length=300, help_text="What workers are asked")
    workers = models.PositiveSmallIntegerField(help_text="For each trial")
    conditions = models.JSONField(default=list, help_text="The name of each trial's stimuli")
    selection = models.TextField(
        blank=True, help_text="The explorer's query that chose its regions"
    )
    is_on = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "title"], name="one_experiment")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.project.slug, self.pk])


class Trial(models.Model):
    """One region, as it was when the experiment began, so that everybody is asked the same."""

    experiment = models.ForeignKey(
        Experiment, models.CASCADE, related_name="trials", db_index=False
    )
    region = models.ForeignKey(Region, models.CASCADE, related_name="trials")
    box_xyxy = models.JSONField()
    label = models.CharField(max_length=200, help_text="Its fine label, or else its material")
    stimuli = models.JSONField(default=list, help_text="A random key for each condition's picture")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "region"], name="one_trial")]

    def __str__(self) -> str:
        return f"{self.label} in {self.experiment}"

    @property
    def prompt(self) -> str:
        return self.experiment.prompt.replace("{label}", self.label)
