"""Fits an import's labels to a project's study: which it has, and which it would gain."""

from dataclasses import dataclass, field, replace

from django.db import transaction

from common.errors import Refusal
from common.wording import some_of
from curation.study import changes, first_labels
from datasets.changes import lock_project
from datasets.importers.annotations.naming import Naming, Renames
from datasets.importers.annotations.placing import Labels
from datasets.importers.annotations.reviewing import Review
from datasets.models import Project
from datasets.projects.studies import load_study
from datasets.study.files import DEFAULT_PRESET, changed, read_study
from datasets.study.taxonomy import Study

IMPORTED_NOUN = "object"


@dataclass(frozen=True)
class Reading:
    """How somebody wants a file's labels to be taken."""

    renames: Renames = field(default_factory=dict)
    are_predictions: bool = False


@dataclass(frozen=True)
class Fitting:
    labels: Labels
    reading: Reading
    naming: Naming
    # With the labels that it would gain.
    study: Study
    # They would take the place of the built-in ones.
    is_whole_study: bool

    def review(self) -> Review:
        return Review(self.labels, self.naming, are_predictions=self.reading.are_predictions)

    def misfit(self) -> Refusal:
        unknown = self.naming.unknown
        lacking = some_of(list(dict.fromkeys(name.label for name in unknown)), 5)
        adding = "add what it lacks with --add-labels"
        if all(name.label == f"class {name.category.number}" for name in unknown):
            adding = "put the file that names the classes beside the labels"
        return Refusal(
            f"The study lacks {len(unknown):,} of the labels of {self.labels.chosen}: {lacking}. "
            f"Give each a label that it has, as in --rename '{unknown[0].category.name}=LABEL'; "
            f"or {adding}."
        )


def fit_as_whole_study(labels: Labels, reading: Reading, study: Study) -> Fitting:
    """The study keeps its rules, and takes the file's labels for its own."""
    naming = Naming(labels.parts, (), reading.renames)
    if not (own := naming.new_labels(is_whole_study=True)):
        return Fitting(labels, reading, naming, study, False)
    if not {label.name for label in study.materials}.issuperset(label.name for label in own):
        study = changed(study, noun=IMPORTED_NOUN)
    return Fitting(labels, reading, naming, replace(study, materials=own), True)


def fit_to(labels: Labels, reading: Reading, study: Study) -> Fitting:
    naming = Naming(labels.parts, study.materials, reading.renames)
    gained = naming.new_labels(is_whole_study=False)
    return Fitting(
        labels, reading, naming, replace(study, materials=study.materials + gained), False
    )


def fit_to_project(labels: Labels, reading: Reading, project: Project) -> Fitting:
    """Built-in labels that nobody chose or used give way, if the file has others."""
    study = load_study(project)
    fitting = fit_to(labels, reading, study)
    built_in = [label.name for label in read_study(DEFAULT_PRESET).materials]
    is_default = [label.name for label in study.materials] == built_in
    is_related = any(it.label and not it.is_new for it in fitting.naming.names.values())
    is_wanted = is_related and len(fitting.naming.unknown) * 2 <= len(fitting.naming.names)
    if fitting.naming.unknown and is_default and not is_wanted and first_labels.is_unused(project):
        return fit_as_whole_study(labels, reading, study)
    return fitting


def adopt(project: Project, fitting: Fitting, *, seen_revision: int) -> None:
    if fitting.is_whole_study and first_labels.is_unused(project):
        first_labels.clear_the_way(project, load_study(project).materials_by_id.keys())
    if fitting.is_whole_study or fitting.naming.unknown:
        _adopt(project, fitting, seen_revision)


@transaction.atomic
def _adopt(project: Project, fitting: Fitting, seen_revision: int) -> None:
    lock_project(project)
    if fitting.is_whole_study and first_labels.is_unused(project):
        first_labels.start_with(project, fitting.study, seen_revision=seen_revision)
    elif fitting.is_whole_study:
        raise Refusal("Work on the built-in labels has begun meanwhile. Import this again.")
    else:
        changes.change_study(project, fitting.study, seen_revision=seen_revision)
