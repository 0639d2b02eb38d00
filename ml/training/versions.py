"""Starting a training run, and choosing which version is current."""

import shutil
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from common.errors import Refusal
from datasets import changes
from datasets.models import Maker, Project
from ml.kinds import MODEL_KINDS
from ml.models import ModelVersion


def versions_of(project: Project, kind: str) -> QuerySet[ModelVersion]:
    """Newest first."""
    return project.model_versions.filter(kind=kind).select_related("job").order_by("-number")


def current(project: Project, kind: str) -> ModelVersion | None:
    return project.model_versions.filter(kind=kind, is_current=True).defer("losses").first()


def require_version(project: Project, kind: str, number: int | None = None) -> ModelVersion:
    ready = versions_of(project, kind).exclude(ready_at=None)
    found = ready.filter(number=number).first() if number else current(project, kind)
    if found:
        return found
    if number:
        raise Refusal(f"{project} has no finished {kind} v{number}.")
    borrowing = (
        ", with `--start-from PROJECT` to take another project's"
        * MODEL_KINDS[kind].is_transferable
    )
    raise Refusal(
        f"{project} has no trained {kind}. Train one on the Models page, or run "
        f"`impasto train {project.slug} {kind}`{borrowing}."
    )


def new_version(
    project: Project,
    kind_name: str,
    *,
    method: str | None = None,
    started_from: ModelVersion | None = None,
    **options: Any,
) -> ModelVersion:
    """Call it in the transaction that gives the version its job."""
    kind = MODEL_KINDS[kind_name]
    changes.lock_project(project)
    earlier = versions_of(project, kind_name)
    unfinished = list(earlier.filter(ready_at=None))
    refuse_if_training(unfinished)
    method = method or kind.default_method(project)
    if method not in kind.methods:
        raise Refusal(f"{kind.title} has no method “{method}”. Use {' or '.join(kind.methods)}.")
    if started_from and not kind.is_transferable:
        raise Refusal(f"A {kind_name} knows one project's labels, so it cannot start from another.")
    if not started_from and (shortfall := kind.shortfall(project)):
        raise Refusal(f"{kind.title} cannot be trained yet. {shortfall}")
    for abandoned in unfinished:
        shutil.rmtree(abandoned.work_folder, ignore_errors=True)
    number = earlier.aggregate(last=Max("number", default=0))["last"] + 1
    return project.model_versions.create(
        kind=kind_name,
        number=number,
        maker=Maker.named(f"{kind_name} v{number}"),
        method=method,
        started_from=started_from,
        last_region_id=project.regions.aggregate(last=Max("id", default=0))["last"],
        **options,
    )


def refuse_if_training(versions: list[ModelVersion]) -> None:
    for version in versions:
        if version.is_training:
            raise Refusal(f"{version} is being trained. Wait, or cancel it on the Models page.")


@transaction.atomic
def make_current(version: ModelVersion, *, verdict: str, replace_regions: bool) -> None:
    """With `replace_regions`, another version's regions are replaced even if the loop is off."""
    project = version.project
    changes.lock_project(project)
    if not version.ready_at:
        raise Refusal(f"{version} did not finish training.")
    versions_of(project, version.kind).update(is_current=False, densify_owed=False)
    stale = project.regions.replaceable(version.kind).exclude(maker=version.maker_id)
    version.is_current, version.verdict = True, verdict
    version.densify_owed = MODEL_KINDS[version.kind].adds_regions and (
        project.rules.models.retrain or (replace_regions and stale.exists())
    )
    version.save(update_fields=["is_current", "verdict", "densify_owed"])
    changes.outlines_owed.send(Project, project=project)
