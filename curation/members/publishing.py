"""What an owner says about a project, and whether the public may see it."""

from typing import Any

from datasets.models import Project

PUBLISHING_FIELDS = ("description", "creators", "licence", "is_published")


def save_publishing(project: Project, values: dict[str, Any]) -> None:
    """Only these columns, so that a change to the study made meanwhile stays."""
    Project.objects.filter(pk=project.pk).update(**values)
    project.refresh_from_db()
