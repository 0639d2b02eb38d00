from datasets.models.images import Image, Split, Upload
from datasets.models.labels import Flag, Origin, Outline, Presence, Region, Review
from datasets.models.projects import FineLabel, Material, Member, Project

__all__ = [
    "FineLabel",
    "Flag",
    "Image",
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
