"""Runs a kind's analyses: small variants of a version, trained on its labels and scored on test."""

import shutil
from dataclasses import asdict
from importlib import import_module
from typing import Any

from common.errors import Refusal
from common.progress import PhasedProgress
from datasets.models import Split
from ml.data import examples
from ml.kinds import MODEL_KINDS
from ml.models import ModelVersion


def analyse(version: ModelVersion, progress: PhasedProgress) -> list[dict[str, Any]]:
    """The tables, which are also kept with the version. This loads torch."""
    from ml.vision.nets.training import Run

    project, kind = version.project, MODEL_KINDS[version.kind]
    if not kind.analysis_module:
        raise Refusal(f"There are no analyses for the {kind.name} model.")
    regions, images = kind.regions(project, Split.TEST), kind.images(project, Split.TEST)
    scored = examples.read_examples(images, regions, version.class_ids)
    if not any(example.instances for example in scored):
        raise Refusal(f"No test image has {kind.label_name}, so there is nothing to score on.")
    materials, module = project.materials.in_bulk(), kind.module(version.method)
    try:
        tables = import_module(kind.analysis_module).analyse(
            examples.still_here(examples.load_examples(version.data_name), project),
            scored,
            class_names=[materials[pk].name for pk in version.class_ids],
            settings=module.Settings.model_validate(version.settings),
            run=Run(version.seed, version.work_folder, progress),
            **kind.resources(),
        )
    finally:
        shutil.rmtree(version.work_folder, ignore_errors=True)
    version.analyses = [asdict(table) for table in tables]
    version.save(update_fields=["analyses"])
    return list(version.analyses)
