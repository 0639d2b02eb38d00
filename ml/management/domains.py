"""How the classifiers of two projects do on each other's test images: the paper's Table 4."""

from itertools import product
from typing import Any

from common.errors import Refusal
from common.progress import PhasedProgress
from datasets.models import Project, Split
from ml.data.fine_labels import Vocabulary, label_key, live_labels
from ml.kinds import MODEL_KINDS
from ml.management import foreground
from ml.models import ModelVersion
from ml.training import versions, weights
from ml.training.evaluation import Benchmark


def compare_domains(
    kind: str, first: Project, second: Project, progress: PhasedProgress
) -> dict[str, Any]:
    """On the labels that both have learnt. A project with no version is trained first."""
    if first == second:
        raise Refusal("Give --across another project.")
    _require_choice([{label_key(label) for label in live_labels(p)} for p in (first, second)])
    both = [_current_or_new(project, kind, progress) for project in (first, second)]
    shared = _require_choice([_learnt(version) for version in both])
    benchmarks = []
    for project in (first, second):
        ids = {label.pk for label in live_labels(project) if label_key(label) in shared}
        benchmarks.append((project, Benchmark(Split.TEST, *both, project=project, only=ids)))

    rows = []
    for version, (project, benchmark) in product(both, benchmarks):
        scores = benchmark.score(version, progress)
        rows.append(
            {
                "trained_on": version.project.slug,
                "version": version.number,
                "tested_on": project.slug,
                "regions": benchmark.region_count,
                "mean_f1": scores and scores["figures"]["mean_f1"],
            }
        )
    return {"labels": list(benchmarks[0][1].names.values()), "domains": rows}


def _current_or_new(project: Project, kind: str, progress: PhasedProgress) -> ModelVersion:
    if not versions.current(project, kind):
        if shortfall := MODEL_KINDS[kind].shortfall(project):
            raise Refusal(f"{project} has no {kind} model, and cannot train one yet. {shortfall}")
        foreground.train(foreground.begin(project, kind, is_fresh=False, method=None), progress)
    return versions.require_version(project, kind)


def _learnt(version: ModelVersion) -> set[tuple[str, str]]:
    labels = live_labels(version.project)
    known = Vocabulary(version, weights.load_model(version), labels).classes
    return {label_key(label) for label in labels if label.pk in known}


def _require_choice(label_sets: list[set[tuple[str, str]]]) -> set[tuple[str, str]]:
    """The labels in every set, of materials that have at least two of them."""
    common = set.intersection(*label_sets)
    materials = [material for material, _ in common]
    if shared := {label for label in common if materials.count(label[0]) > 1}:
        return shared
    raise Refusal(
        "The projects have no two fine labels of one material in common, with examples in both. "
        "Materials and labels are matched by name."
    )
