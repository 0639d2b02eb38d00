"""Pascal VOC: an XML file of boxes for each image, and the lists of each split."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from datasets.exporters.base import (
    Counts,
    Dataset,
    Destination,
    Format,
    copy_image,
    write_text,
)
from datasets.exporters.labelled import LabelledImage, PlainRegion, labelled_images
from datasets.geometry import pixel_box
from datasets.models import Review, Split

IMAGE_SETS = {
    "train": [Split.TRAIN],
    "val": [Split.VAL],
    "trainval": [Split.TRAIN, Split.VAL],
    "test": [Split.TEST],
}
# What XML cannot hold, or a parser would change. It is written as in a web address.
NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
# The attribute that has all of a text, as in a web address, where its element could not.
EXACTLY = "exactly"
ANNOTATION = """\
<annotation>
  <folder>JPEGImages</folder>
  <filename>{}.jpg</filename>
  <segmented>0</segmented>
  {}
  <size>
    <width>{}</width>
    <height>{}</height>
    <depth>3</depth>
  </size>
{}</annotation>
"""
OBJECT = """\
  <object>
    {}
    <pose>Unspecified</pose>
    <truncated>0</truncated>
    <difficult>{}</difficult>
{}    <bndbox>
      <xmin>{}</xmin>
      <ymin>{}</ymin>
      <xmax>{}</xmax>
      <ymax>{}</ymax>
    </bndbox>
  </object>
"""


def export(dataset: Dataset, destination: Destination) -> Counts:
    """An image with no objects reads as background, so one that may not be is left out."""
    names = {material.pk: material.name for material in dataset.subset.materials()}
    counts, stems = Counter(images=0, regions=0, images_left_out=0), defaultdict(list)
    for image in labelled_images(dataset):
        if not image.regions and not image.is_known_empty:
            counts["images_left_out"] += 1
            continue
        counts.update(images=1, regions=len(image.regions))
        stems[image.split].append(image.stem)
        write_text(destination, f"Annotations/{image.stem}.xml", _annotation(image, names))
        if dataset.with_image_files:
            copy_image(image.sha256, destination, f"JPEGImages/{image.stem}.jpg")
    for name, splits in IMAGE_SETS.items():
        lines = "".join(f"{stem}\n" for split in splits for stem in stems[split])
        write_text(destination, f"ImageSets/Main/{name}.txt", lines)
    return dict(counts)


def _annotation(image: LabelledImage, names: dict[int, str]) -> str:
    objects = "".join(_object(it, names[it.material_id], image.size_wh) for it in image.regions)
    source_name = _element("source_name", image.source_name)
    return ANNOTATION.format(image.stem, source_name, *image.size_wh, objects)


def _object(region: PlainRegion, name: str, size_wh: tuple[int, int]) -> str:
    # Pixels count from 1, and both ends are inside the box.
    x0, y0, x1, y1 = pixel_box(region.box_xyxy, size_wh)
    made = _provenance(region.origin, region.maker_id, region.score, region.review)
    # VOC's scoring ignores a difficult object, as COCO's ignores a crowd.
    return OBJECT.format(_element("name", name), int(region.is_crowd), made, x0 + 1, y0 + 1, x1, y1)


@lru_cache(1024)
def _provenance(origin: str, maker: str | None, score: float | None, review: str) -> str:
    judged = review if review != Review.UNREVIEWED else None
    said = {"origin": origin, "model_version": maker, "score": score, "review": judged}
    return "".join(f"    {_element(tag, it)}\n" for tag, it in said.items() if it not in (None, ""))


@lru_cache(4096)
def _element(tag: str, value: object) -> str:
    """Every text that a user gave goes through this."""
    element, text = ElementTree.Element(tag), str(value)
    element.text = NOT_XML.sub(lambda found: quote(found[0]), text)
    if element.text.strip() != text:
        element.set(EXACTLY, quote(text))
    return ElementTree.tostring(element).decode()


def exact_text(element: ElementTree.Element | None) -> str:
    """Reads back what an export wrote."""
    if element is None:
        return ""
    return unquote(exact) if (exact := element.get(EXACTLY)) else (element.text or "").strip()


FORMAT = Format(
    "voc",
    "Pascal VOC",
    "An XML file of boxes for each image.",
    export,
    omissions={"images_left_out": "with no region, and not known to be empty"},
)
