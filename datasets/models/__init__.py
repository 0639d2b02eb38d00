from datasets.models.aliases import Alias
from datasets.models.decisions import Change, Decision
from datasets.models.images import Image, Split, Upload
from datasets.models.labels import Flag, Origin, Outline, Presence, Region, Review
from datasets.models.projects import FineLabel, Licence, Material, Member, Project

__all__ = [
    "Alias",
    "Change",
    "Decision",
    "FineLabel",
    "Flag",
    "Image",
    "Licence",
    "Material",
    "Member",
    "Origin",
    "Outline",
    "Presence",
    "Project",
    "Region",
    "Review",
    "Split",
    "Upload",
]
