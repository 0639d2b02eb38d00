"""Projects to measure on. Import this only after `homes.start_django`."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotation.models import Worker
from annotation.pipeline import catch_up
from annotation.workers import consent, tokens
from common.progress import no_progress
from curation.imports import foreground
from datasets.labels import review
from datasets.models import Image, Project
from datasets.projects import lifecycle
from datasets.projects.studies import load_study
from datasets.study.files import read_study
from datasets.study.rules import Rules
from datasets.study.taxonomy import MaterialLabel

SIZE_WH = 2000, 1500


def new_project(
    name: str, *, images: int, materials: int = 15, preset: str = "paper", **rules: dict[str, Any]
) -> Project:
    """A preset's study, less what `rules` changes. The images are rows with no files."""
    study = read_study(preset)
    more = (
        MaterialLabel(f"material {number}", "One of many, with no fine labels.")
        for number in range(len(study.materials), materials)
    )
    labels = (*study.materials[:materials], *more)
    study = replace(study, rules=_changed(study.rules, rules), materials=labels)
    project = lifecycle.create_project(name=name, study=study, owner=lifecycle.operator())
    rows = (
        Image(
            project=project,
            sha256=hashlib.sha256(f"{name}-{number}".encode()).hexdigest(),
            source_name=f"{number}.jpg",
            width=SIZE_WH[0],
            height=SIZE_WH[1],
            split="train",
            title=f"Painting {number}",
            artist=f"Artist {number % 997}",
            gallery=f"Gallery {number % 9}",
            year_from=1400 + number % 550,
            year_to=1400 + number % 550,
        )
        for number in range(images)
    )
    Image.objects.bulk_create(rows, batch_size=1000)
    return project


def project_to_click_on(folder: Path) -> Project:
    """The crowd preset, with one material that is present in each of the folder's images."""
    alone = {"stop_careless": False, "gold_rate": 0}
    project = new_project(
        "clicks", images=0, materials=1, preset="crowd", clicks={"overlap": 0}, quality=alone
    )
    with foreground.prepare(project.name, str(folder)) as ready:
        ready.run(no_progress)
    for image in project.images.all():
        material = project.materials.get()
        review.decide_presence(image, material, present=True, curator=lifecycle.operator())
    catch_up(project)
    return project


def set_page_size(project: Project, size: int) -> None:
    """That changes no question, so nothing needs planning again."""
    project.rules_document = _changed(
        load_study(project).rules, {"presence": {"page_size": size}}
    ).model_dump()
    project.save(update_fields=["rules_document"])


def new_worker(project: Project) -> Worker:
    """Who has consented, and is qualified."""
    worker = project.workers.create(name="Simulated", consent=consent.current_version(project))
    for stage in ("presence", "clicks", "fine"):
        worker.standings.create(stage=stage, state="qualified")
    return worker


def new_tokens(project: Project, count: int) -> list[str]:
    return [tokens.worker_token(new_worker(project)) for _ in range(count)]


def _changed(rules: Rules, changes: dict[str, dict[str, Any]]) -> Rules:
    document = rules.model_dump()
    return Rules.model_validate(
        document | {name: document[name] | its for name, its in changes.items()}
    )
