"""Removes things as the command does, and looks at what is left."""

from django.apps import apps
from django.core.files.storage import default_storage

from annotation.pipeline import catch_up
from curation.removing import finishing, starting
from curation.removing.effects import survey
from curation.removing.targets import Target, images_named
from datasets.projects import lifecycle
from datasets.storage import store
from tests.support.importing import ingest
from tests.support.pictures import save_picture


def begin(target):
    return starting.start(target, seen=survey(target).seen, curator=lifecycle.operator())


def remove(target):
    effects = begin(target)
    finishing.finish_here(target.project)
    catch_up(target.project)
    target.project.refresh_from_db()
    return effects


def named(project, *names):
    return Target.of_images(project, images_named(project, names))


def save_folder(folder, **seeds):
    """A picture for each name. Equal seeds give equal files."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, seed in seeds.items():
        save_picture(folder / f"{name}.png", seed=seed)
    return folder


def ingest_pictures(name, folder, **seeds):
    return ingest(name, save_folder(folder, **seeds))[0]


def names_in(project):
    return sorted(project.images.values_list("source_name", flat=True))


def files_of(sha256):
    return sorted(name for name in store.names() if sha256 in name)


def is_stored(name):
    return default_storage.exists(name)


def row_counts():
    return {model.__name__: model.objects.count() for model in apps.get_models()}


def every_row():
    return str([list(model._base_manager.values()) for model in apps.get_models()])
