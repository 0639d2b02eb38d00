"""Three small studies with real image files, which between them keep every process busy."""

from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyvips

from annotation.campaigns import steering
from annotation.models import Campaign
from annotation.pipeline import catch_up
from benchmarks import projects
from common.progress import no_progress
from curation.imports import foreground
from datasets.models import Project
from datasets.projects import lifecycle

HEIGHT, USUAL_WIDTH = 150, 200
# Workers find most regions in these few, which they know by their width. SAM's time goes by images.
CROWDED_EVERY, CROWDED_WIDTH = 10, 210
SHARED_RULES: dict[str, Any] = {
    "consent": {"contact": "The lab"},
    "leases": {"minutes": 2},
    # The workers vote by chance, and would rightly be stopped.
    "quality": {"stop_careless": False},
}


class Studies(NamedTuple):
    # Every stage under the paper's rules. Its images are removed now and then, and it is exported.
    drawn: Project
    # Presence under the learned rule, which brings refits and the index.
    learned: Project
    # Presence, for pay.
    paid: Project


def make_studies(folder: Path, *, images: int, with_models: bool) -> Studies:
    folder.mkdir()
    for number in range(images):
        width = USUAL_WIDTH if number % CROWDED_EVERY else CROWDED_WIDTH
        noise = np.random.default_rng(number).integers(256, size=(HEIGHT, width, 3), dtype=np.uint8)
        pyvips.Image.new_from_array(noise).write_to_file(str(folder / f"{number}.png"))

    def make(name: str, preset: str, **rules: Any) -> Project:
        project = projects.new_project(name, images=0, preset=preset, **SHARED_RULES, **rules)
        with foreground.prepare(project.name, str(folder)) as ready:
            ready.run(no_progress)
        catch_up(project)
        return project

    only_presence = {"clicks": {"enabled": False}, "fine": {"enabled": False}}
    return Studies(
        make(
            "drawn",
            "paper",
            presence={"page_size": 3},
            clicks={"page_size": 1, "workers": 2, "show_outline": with_models},
            fine={"page_size": 2, "skip_up_to_area": 0},
            outlines={"method": "sam" if with_models else "grabcut-box"},
        ),
        make(
            "learned",
            "paper",
            presence={"page_size": 5, "rule": "learned" if with_models else "weighted"},
            **only_presence,
        ),
        make("paid", "solo", presence={"page_size": 2}, **only_presence),
    )


def start_campaign(project: Project, marketplace: str) -> Campaign:
    draft = Campaign(
        project=project,
        stage="presence",
        marketplace=marketplace,
        title="Find the wood",
        currency="EUR",
        accepts_one_vote=True,
        reward=Decimal(1),
        budget=Decimal(2000),
        wage_floor=Decimal(9),
        box_bonus=Decimal(0),
    )
    campaign = steering.start(draft, curator=lifecycle.operator())
    Campaign.objects.update(is_pilot=False)
    return campaign
