"""One region, and every decision that a curator can make about it."""

from dataclasses import dataclass

from django.db.models import Model
from django.forms import model_to_dict

from datasets.models import Maker, Outline, Presence, Region
from datasets.projects import lifecycle
from tests.support.api import Script
from tests.support.pictures import extreme_points
from tests.support.study import (
    LARGE_BOX,
    label,
    make_project,
    mark,
    vote,
)

MOVED = extreme_points((120, 110, 320, 260))
SQUARE = [[100, 100, 300, 100, 300, 250, 100, 250]]


@dataclass
class Scene:
    """Wood is present and has one outlined region, voted "natural wood". Gem is absent."""

    region: Region
    drawer: Model
    owner: Script

    @property
    def project(self):
        return self.region.project

    def act(self, name, by=None, **fields):
        region, image = self.region.pk, self.region.image_id
        path, body = {
            "accept": ("review/verdict", {"regions": [region], "verdict": "accept"}),
            "reject": ("review/verdict", {"regions": [region], "verdict": "reject"}),
            "approve": ("review/verdict", {"regions": [region], "verdict": "approve_outline"}),
            "label": (
                "review/relabel",
                {"regions": [region], "material": "wood", "fine_label": "processed wood"},
            ),
            "unlabel": ("review/relabel", {"regions": [region], "material": "wood"}),
            "to gem": (
                "review/relabel",
                {"regions": [region], "material": "gem", "fine_label": "pearls"},
            ),
            "move": (f"regions/{region}/points", {"extreme_points": MOVED}),
            "cut": (
                f"regions/{region}/outline",
                {"strokes": [{"polygon": [150, 150, 200, 150, 200, 200, 150, 200], "cuts": True}]},
            ),
            "extend": (
                f"regions/{region}/outline",
                {"strokes": [{"polygon": [300, 100, 350, 100, 350, 150, 300, 150]}]},
            ),
            "add": (f"images/{image}/regions", {"material": "gem", "extreme_points": MOVED}),
            "absent": (f"images/{image}/presence", {"material": "wood", "present": False}),
            "present": (f"images/{image}/presence", {"material": "gem", "present": True}),
        }[name]
        reply = (by or self.owner).post(path, **body | fields)
        self.region.refresh_from_db()
        return reply

    def undo(self, decision, **options):
        return self.owner.post(f"decisions/{decision['id']}/undo", **options)

    def labels(self):
        regions = self.project.regions.exclude(review="replaced").order_by("id")
        presences = Presence.objects.order_by("material")
        rows = [*regions, *Outline.objects.filter(region__in=regions), *presences]
        waiting = self.project.questions.filter(state="open").values_list("stage", "subject_key")
        return [model_to_dict(row) for row in rows], sorted(waiting)

    def presence(self):
        return self.owner.get(f"images/{self.region.image_id}")["presence"]


def make_scene():
    project = make_project("solo", materials=["wood", "gem"])
    vote(project, "yn")
    drawer = mark(project, LARGE_BOX)
    label(project, "natural wood")
    project.regions.update(outline_owed=False)
    region = project.regions.get()
    Outline.objects.create(
        region=region, segmentation=SQUARE, area=30_000, origin="model", maker=Maker.named("sam")
    )
    return Scene(region, drawer, Script(project, lifecycle.operator()))
