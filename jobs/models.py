from django.db import models
from django.utils import timezone


class JobQuerySet(models.QuerySet["Job"]):
    def end(self, state: "Job.State", **fields: str) -> int:
        """From outside. An attempt that is still under way can change them no more."""
        return self.update(state=state, attempt_token=None, finished_at=timezone.now(), **fields)


class Job(models.Model):
    """One long piece of work. This row is the truth; a Celery message only points at it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=200)
    queue = models.CharField(max_length=20)
    # Not a foreign key: this app lies below the one that knows projects.
    project_id = models.BigIntegerField()
    arguments = models.JSONField(default=dict)
    exclusive = models.BooleanField(default=False, help_text="One active job per kind and project")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True, help_text="One line for the curator")
    log = models.TextField(blank=True, help_text="The traceback of a failure, for the operator")
    cancel_requested = models.BooleanField(default=False)

    attempt_token = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project_id", "kind", "id"], name="job_by_project"),
            models.Index(fields=["state", "heartbeat_at"], name="job_by_state"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project_id", "kind"],
                condition=models.Q(exclusive=True, finished_at=None),
                name="one_exclusive_job",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE


class Pulse(models.Model):
    """When a process last said that it serves a queue, or is the scheduler."""

    role = models.CharField(max_length=20, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.role
