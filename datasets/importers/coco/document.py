"""Reads a COCO file's structure: its categories, images and splits."""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from common.errors import Refusal
from common.text_files import parse_json, read_text
from datasets.importers.tables.base import as_text
from datasets.models import Split
from datasets.study.taxonomy import Label, MaterialLabel

MAX_BYTES = 2**30
ID = re.compile(r"-?[0-9]+")
Id = int | str
# Tools put null or a number here, which is no reason to refuse their labels.
AnyText = Annotated[str, BeforeValidator(as_text)]


class FineLabelEntry(BaseModel):
    name: str
    description: str = ""


class CategoryEntry(BaseModel):
    id: Annotated[int, Field(ge=0, lt=2**30)]
    name: str
    description: str = ""
    fine_labels: list[FineLabelEntry] = []
    supercategory: AnyText = ""


class ImageEntry(BaseModel, extra="allow"):
    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None
    split: Literal["train", "val", "test"] | None = None
    license: AnyText = ""
    flickr_url: AnyText = ""
    neg_category_ids: list[int] = []
    pos_category_ids: list[int] = []
    doubtful_category_ids: list[int] = []


class Document(BaseModel):
    info: Any = None
    licenses: Any = None
    categories: list[CategoryEntry]
    images: list[ImageEntry]
    # Checked one at a time later, so that a bad annotation costs only itself.
    annotations: list[dict[str, Any]] = []


@dataclass(frozen=True)
class CocoFile:
    name: str
    categories: list[CategoryEntry]
    images: list[ImageEntry]
    # By `id_text` of the image's id.
    annotations: dict[str, list[dict[str, Any]]]
    is_from_impasto: bool
    # By their ids: each one's name, and its address.
    licences: dict[str, str]

    def licence_of(self, image: ImageEntry) -> str:
        """Some tools write its name in place of its id."""
        return self.licences.get(
            image.license, "" if ID.fullmatch(image.license) else image.license
        )

    def taxonomy(self) -> tuple[MaterialLabel, ...]:
        return tuple(
            MaterialLabel(
                category.name.strip(),
                category.description,
                fine_labels=tuple(Label(f.name, f.description) for f in category.fine_labels),
                category_id=category.id,
            )
            for category in self.categories
        )

    def splits(self) -> dict[str, Split]:
        """By file name. Where no image is `val`, a tenth of `train` becomes so.

        Not in Impasto's own files, whose images must keep the split that they have.
        """
        splits = {image.file_name: Split(image.split) for image in self.images if image.split}
        if Split.VAL not in splits.values() and not self.is_from_impasto:
            train = [name for name, split in splits.items() if split == Split.TRAIN]
            train.sort(key=lambda name: hashlib.sha256(ascii(name).encode()).digest())
            splits |= dict.fromkeys(train[: round(len(train) / 10)], Split.VAL)
        return splits


def id_text(raw: object) -> str:
    """Tools write one id as 7, 7.0 and "7", even within a file."""
    return str(int(raw) if isinstance(raw, float) and raw.is_integer() else raw)


def read_coco(path: Path) -> CocoFile:
    try:
        document = Document.model_validate(
            parse_json(read_text(path, max_bytes=MAX_BYTES), path.name)
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        problem = "it should be an object" if first["type"] == "model_type" else first["msg"]
        raise Refusal(f"{path.name} is not a COCO file: {where}: {problem}.") from error

    for what, values in [
        ("category id", [str(category.id) for category in document.categories]),
        ("image id", [str(image.id) for image in document.images]),
        ("file_name", [image.file_name for image in document.images]),
    ]:
        for value, count in Counter(values).most_common(1):
            if count > 1:
                raise Refusal(
                    f"{path.name} uses the {what} {value} {count} times. Make each unique."
                )

    annotations = defaultdict(list)
    for annotation in document.annotations:
        annotations[id_text(annotation.get("image_id"))].append(annotation)
    is_ours = isinstance(document.info, dict) and "study" in document.info
    return CocoFile(
        path.name,
        document.categories,
        document.images,
        dict(annotations),
        is_ours,
        _licences(document.licenses),
    )


def _licences(listed: Any) -> dict[str, str]:
    licences = {}
    for entry in listed if isinstance(listed, list) else [listed]:
        if isinstance(entry, dict):
            name, url = as_text(entry.get("name")), as_text(entry.get("url"))
            text = f"{name} ({url})" if name and url and name != url else name or url
            licences[as_text(entry.get("id"))] = text
    return licences
