"""Projects drawn by Hypothesis, with what each one should say worked out apart from Impasto."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask

from datasets import masks
from datasets.images.files import file_sha256, store_image
from datasets.models import Outline
from datasets.projects.studies import save_study
from datasets.study.files import read_study
from datasets.study.taxonomy import Label, MaterialLabel, Study, name_key
from tests.support.study import add_region, make_project

# Sides at which a YOLO box's numbers must be rounded.
SIZES = [(48, 36), (57, 27), (33, 54)]
COLOURS = [(200, 40, 40), (40, 200, 40), (40, 40, 200)]
AWKWARD_NAMES = [
    *("01", "1.10", "1.1", "1e3", "08", "-3", "NA", "NaN", "null", "None", "no", "~", "True"),
    *("ไม้", "ผ้า", "काँच", "सोना", "सेना", "می\u200cشود", "میشود", "木\u3000材", "é", "👩\u200d🎨"),
    *(
        "=1+1",
        "'=1",
        "a/b",
        "a%2Fb",
        "a:b",
        "..",
        "NUL",
        "a\rb",
        "a\x01",
        "<&>",
        "#: 'x\"",
        "語" * 100,
    ),
]
ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)
NAMES = st.sampled_from(AWKWARD_NAMES) | ANY_TEXT.map(str.strip).filter(bool)


@dataclass(frozen=True)
class Thing:
    material: str
    fine_label: str | None
    box_xyxy: tuple
    segmentation: list | dict | None


@dataclass(frozen=True)
class Picture:
    size_wh: tuple
    split: str
    title: str
    things: list

    @property
    def colour(self):
        return COLOURS[SIZES.index(self.size_wh)]

    def mask_of(self, segmentation):
        """As pycocotools draws it."""
        if isinstance(segmentation, list):
            segmentation = coco_mask.merge(coco_mask.frPyObjects(segmentation, *self.size_wh[::-1]))
        return coco_mask.decode(segmentation).astype(bool)


@dataclass(frozen=True)
class Drawn:
    materials: list
    fine_labels: list
    pictures: list


def rectangle(x0, y0, x1, y1):
    return [x0, y0, x1, y0, x1, y1, x0, y1]


def coordinates(limit, margin=0):
    return st.sampled_from([0, limit]) | st.integers(-4 * margin, 4 * (limit + margin)).map(
        lambda quarters: quarters / 4
    )


@st.composite
def boxes(draw, size_wh, margin=0):
    spans = (st.sets(coordinates(limit, margin), min_size=2, max_size=2) for limit in size_wh)
    (x0, x1), (y0, y1) = (sorted(draw(span)) for span in spans)
    return x0, y0, x1, y1


def polygons(size_wh):
    """Parts that may overlap, nest, cross themselves or pass the edge."""

    def part(margin):
        corners = st.tuples(*(coordinates(limit, margin) for limit in size_wh))
        free = st.lists(corners, min_size=3, max_size=6).map(lambda xy: np.ravel(xy).tolist())
        return free | boxes(size_wh, margin).map(lambda box: rectangle(*box))

    return st.sampled_from([0, 12]).flatmap(lambda m: st.lists(part(m), min_size=1, max_size=3))


@st.composite
def run_lengths(draw, size_wh):
    """Each box turns over what is under it, which makes holes, and islands in them."""
    mask = np.zeros(size_wh[::-1], np.uint8, order="F")
    for box in draw(st.lists(boxes(size_wh), min_size=1, max_size=4)):
        x0, y0, x1, y1 = map(int, box)
        mask[y0:y1, x0:x1] ^= 1
    encoded = coco_mask.encode(mask)
    return encoded | {"counts": encoded["counts"].decode()}


@st.composite
def drawn_projects(draw):
    materials = draw(st.lists(NAMES, min_size=1, max_size=4, unique_by=name_key))
    fine_labels = draw(st.lists(NAMES, max_size=2, unique_by=name_key))
    pictures = []
    for size_wh in SIZES[: draw(st.integers(1, len(SIZES)))]:
        outlines = (polygons(size_wh) | run_lengths(size_wh)).filter(
            lambda outline, size_wh=size_wh: masks.segmentation_area(outline, size_wh)
        )
        things = st.builds(
            Thing,
            st.sampled_from(materials),
            st.sampled_from([None, *fine_labels]),
            boxes(size_wh),
            outlines | st.none() if draw(st.booleans()) else outlines,
        )
        split = draw(st.sampled_from(["train", "val", "test"]))
        its = draw(st.lists(things, min_size=1, max_size=3))
        pictures.append(Picture(size_wh, split, draw(NAMES), its))
    return Drawn(materials, fine_labels, pictures)


def store_pictures(folder):
    """By size: each one's hash."""
    hashes = {}
    for size_wh, colour in zip(SIZES, COLOURS, strict=True):
        Image.new("RGB", size_wh, colour).save(path := folder / "picture.png")
        hashes[size_wh] = file_sha256(path)
        store_image(path, hashes[size_wh])
    return hashes


def store_project(drawn, name, hashes):
    """Image ids, and region ids, are in the order in which they were drawn."""
    project = make_project("solo", images=0, name=name)
    fine_labels = tuple(map(Label, drawn.fine_labels))
    taxonomy = tuple(MaterialLabel(name, fine_labels=fine_labels) for name in drawn.materials)
    save_study(project, Study(read_study("solo").rules, taxonomy))
    for number, picture in enumerate(drawn.pictures):
        width, height = picture.size_wh
        image = project.images.create(
            sha256=hashes[picture.size_wh],
            source_name=f"{number}.png",
            width=width,
            height=height,
            split=picture.split,
            title=picture.title,
        )
        for thing in picture.things:
            material = project.materials.get(name=thing.material, retired=False)
            label = material.fine_labels.filter(name=thing.fine_label, retired=False).first()
            fine = {"fine_label": label, "fine_origin": "import"} if label else {}
            region = add_region(image, thing.box_xyxy, material=thing.material, **fine)
            if thing.segmentation:
                area = picture.mask_of(thing.segmentation).sum()
                Outline.objects.create(
                    region=region, segmentation=thing.segmentation, area=area, origin="import"
                )
            image.presences.get_or_create(material=material, state="present", origin="import")
    return project
