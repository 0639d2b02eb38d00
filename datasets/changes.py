"""How a change to what is known reaches the apps above this one.

The work owed is marked on the rows. The signals only wake whoever does it.
"""

from django.db.models import QuerySet
from django.dispatch import Signal

from datasets.models import Image, Project

questions_owed = Signal()
outlines_owed = Signal()
# With `image`, inside the transaction that records its new pixels, under its project's lock.
pixels_changed = Signal()


def lock_project(project: Project) -> None:
    """Take turns at changing a project's labels, and refresh `project`.

    Call it first in the transaction. Leasing and submitting never wait for this lock.
    """
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))


def knowledge_changed(project: Project, images: QuerySet[Image]) -> None:
    images.update(questions_owed=True)
    questions_owed.send(Project, project=project)
