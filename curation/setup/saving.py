"""Saves a step of setting up. Until somebody has answered, there is nothing to preview."""

from django.db import transaction

from annotation.instructions.examples import copy_examples
from annotation.questions.slots import release_pages
from curation.study import changes, first_labels
from datasets.changes import lock_project
from datasets.models import Project
from datasets.projects import pilots
from datasets.projects.studies import identify_labels, load_study
from datasets.study.files import study_toml
from datasets.study.taxonomy import Study


def save_if_harmless(project: Project, study: Study, *, opened_at: str | None) -> bool:
    """Returns False, with nothing saved, if it could reopen a question or hide a label.

    Also if it could undo a change made since `opened_at`, the revision that its page showed.
    """
    _clear_the_way(project, study, opened_at)
    return _save_if_harmless(project, study, opened_at)


def save_confirmed(
    project: Project, study: Study, *, seen_revision: int, examples_from: Project | None = None
) -> None:
    """As a step of setting up if it can be one, so that labels never used leave nothing behind."""
    _clear_the_way(project, study, str(seen_revision))
    with transaction.atomic():
        is_harmless = _save_if_harmless(project, study, str(seen_revision))
        # Two labels that swap both names and places give the same file, which that does not save.
        if not is_harmless or project.study_revision == seen_revision:
            changes.change_study(project, study, seen_revision=seen_revision)
        if examples_from:
            copy_examples(examples_from, project)


@transaction.atomic
def begin(project: Project, *, pilot_size: int | None) -> None:
    lock_project(project)
    pilots.draw_images(project, pilot_size)
    # Someone has now chosen this study, even if it is the default one.
    if changes.is_as_created(project):
        changes.adjust_rules(project)


def _clear_the_way(project: Project, study: Study, opened_at: str | None) -> None:
    if opened_at in (None, str(project.study_revision)):
        first_labels.clear_the_way(project, _labels_dropped(project, load_study(project), study))


@transaction.atomic
def _save_if_harmless(project: Project, study: Study, opened_at: str | None) -> bool:
    lock_project(project)
    current = load_study(project)
    if study_toml(study) == study_toml(current):
        return True
    if opened_at not in (None, str(project.study_revision)) or first_labels.is_begun(project):
        return False
    is_labelled = first_labels.is_labelled(project)
    if is_labelled and _labels_dropped(project, current, study):
        return False
    changes.change_study(project, study, seen_revision=project.study_revision)
    release_pages(first_labels.pages_of(project))
    if not is_labelled:
        first_labels.forget_removed(project)
    return True


def _labels_dropped(project: Project, current: Study, new: Study) -> set[int]:
    return current.materials_by_id.keys() - identify_labels(project, new).materials_by_id.keys()
