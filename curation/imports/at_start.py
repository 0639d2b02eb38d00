"""The import that `up` makes of its source."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from typing import Any

from common.errors import Refusal
from common.progress import Progress
from curation.imports import background, foreground
from curation.imports.reports import describe_report
from datasets.importers.annotations.finding import NO_LABELS
from datasets.models import Project
from datasets.projects import lifecycle

MOST_IMAGES_BEFORE_SERVING = 250


def import_at_start(
    source: str, encodings: dict[str, Any], showing: Callable[[], AbstractContextManager[Progress]]
) -> tuple[Project, str]:
    """With what to tell the user. A long import is left to the site, so that work can begin."""
    name = lifecycle.name_for_origin(foreground.origin_of(source))
    with ExitStack() as resources:
        ready = _look(resources, name, source, encodings)
        new = ready.preview.images - ready.preview.already_here
        if ready.preview.downloads or new > MOST_IMAGES_BEFORE_SERVING:
            project, labels = ready.project(), ready.labels_name or NO_LABELS
            background.continue_for_operator(project, source, labels=labels, **encodings)
            text = f"{project.name}: {new:,} images are being imported. You can begin at once."
            return project, text
        with showing() as progress:
            project, report = ready.run(progress)
        return project, describe_report(project, report)


def _look(
    resources: ExitStack, name: str, source: str, encodings: dict[str, Any]
) -> foreground.Ingestion:
    """Labels come only with a new project, or each start would undo what curators did."""
    prepare = partial(foreground.prepare, name, source, is_routine=True, **encodings)
    if not lifecycle.find_project(name):
        # Labels that need a choice or a repair are no reason not to start.
        with suppress(Refusal):
            return resources.enter_context(prepare())
    return resources.enter_context(prepare(annotations=NO_LABELS))
