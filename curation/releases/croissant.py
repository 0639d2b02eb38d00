"""Croissant 1.0 metadata for a release. Its paths are relative to the unpacked archive."""

import json
from operator import itemgetter
from typing import Any

from common.chunks import chunks
from curation.common.addresses import site_url
from curation.models import Release
from datasets.exporters.base import Dataset, Destination
from datasets.exporters.tables import label_tables

TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty"),
    *("fileSet", "format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField"),
    *("path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in TERMS},
}
RECORDS, RECORDS_PER_LINE = "records/{}.json", 50
# By table: what a row is, then each column's type and meaning.
TABLES: dict[str, tuple[str, dict[str, tuple[str, str]]]] = {
    "images": (
        "One row for each image.",
        {
            "image_id": ("Integer", "Its id here and in annotations.json"),
            "file_name": ("Text", "Its path in the archive"),
            "source_name": ("Text", "Its path as imported"),
            "width": ("Integer", "In pixels, upright"),
            "height": ("Integer", "In pixels, upright"),
            "split": ("Text", "train, val or test"),
            "title": ("Text", "As imported"),
            "artist": ("Text", "As imported"),
            "gallery": ("Text", "As imported"),
            "licence": ("Text", "Of the image, as imported"),
        },
    ),
    "presence": (
        "One row for each image and label that is settled. No row means unknown.",
        {
            "image_id": ("Integer", "The image"),
            "material": ("Text", "The label's name"),
            "category_id": ("Integer", "The label's id in annotations.json"),
            "state": ("Text", "present, doubtful or absent"),
            "origin": ("Text", "worker, curator or import"),
            "probability": ("Float", "That the state is right, where it is the votes'"),
        },
    ),
    "regions": (
        "One row for each instance of a label. Outlines are in annotations.json.",
        {
            "region_id": ("Integer", "Its id here and in annotations.json"),
            "image_id": ("Integer", "The image"),
            "material": ("Text", "The label's name"),
            "category_id": ("Integer", "The label's id in annotations.json"),
            "fine_label": ("Text", "Where it has one"),
            "fine_label_origin": ("Text", "Who gave it: worker, curator, import or model"),
            "fine_label_probability": ("Float", "That it is right, where it is the votes'"),
            "x0": ("Float", "The box's left edge"),
            "y0": ("Float", "Its top edge"),
            "x1": ("Float", "Its right edge"),
            "y1": ("Float", "Its bottom edge"),
            "origin": ("Text", "Who made the box: worker, curator, import or model"),
            "review": ("Text", "accepted if a curator vouched for it"),
        },
    ),
    "ratings": (
        "One row for each image and scale that was rated.",
        {
            "image_id": ("Integer", "The image"),
            "label": ("Text", "What it was rated for"),
            "points": ("Integer", "The scale runs from 1 to this"),
            "low_end": ("Text", "What 1 stands for"),
            "high_end": ("Text", "What the last point stands for"),
            "answers": ("Integer", "How many ratings were kept"),
            "mean": ("Float", "Their mean"),
            "standard_error": ("Float", "Of that mean"),
        },
    ),
}


def write_records(dataset: Dataset, destination: Destination) -> None:
    """The tables once more, as JSON: from CSV, readers take 01 for a number and NA for nothing."""
    extra = (table for table in dataset.extra_tables if table.name in TABLES)
    for table in (*label_tables(dataset), *extra):
        names = list(TABLES[table.name][1])
        chosen = map(itemgetter(*map(table.columns.index, names)), table.rows)
        with destination.open(RECORDS.format(table.name)) as file:
            file.write(b"[")
            for number, rows in enumerate(chunks(chosen, RECORDS_PER_LINE)):
                cells = ([None if cell == "" else cell for cell in row] for row in rows)
                records = json.dumps([dict(zip(names, row, strict=True)) for row in cells])
                file.write(f"{',' if number else ''}\n{records[1:-1]}".encode())
            file.write(b"\n]\n")


def croissant_document(release: Release, digests: dict[str, str]) -> dict[str, Any]:
    project = release.project
    assert release.made_at
    number = project.releases.exclude(made_at=None).count() + 1
    credit = f"{project.creators.rstrip('.')}. " if project.creators else ""
    tables = [name for name in TABLES if f"{name}.csv" in digests]
    kinds = {
        "annotations.json": "application/json",
        **{f"{table}.csv": "text/csv" for table in tables},
        **{RECORDS.format(table): "application/json" for table in tables},
    }
    files: list[dict[str, Any]] = [
        _node("cr:FileObject", name, contentUrl=name, encodingFormat=kind, sha256=digests[name])
        for name, kind in kinds.items()
    ]
    if release.with_images:
        files.append(
            _node("cr:FileSet", "image-files", encodingFormat="image/jpeg", includes="images/*.jpg")
        )
    document = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": project.slug,
        "alternateName": str(release),
        "description": project.description
        or f"{project.rules.nouns.capitalize()} labelled in {project.name}.",
        # Croissant wants a semantic version, which a release's name need not be.
        "version": f"{number}.0.0",
        "datePublished": release.made_at.date().isoformat(),
        "url": site_url() + release.get_absolute_url(),
        "citeAs": f"{credit}{project.name}, release {release.name} ({release.made_at.year}).",
        "license": project.licence_url,
        "creator": project.creators and {"@type": "sc:Organization", "name": project.creators},
        "distribution": files,
        "recordSet": [_record_set(name) for name in tables],
    }
    return {key: value for key, value in document.items() if value}


def _record_set(table: str) -> dict[str, Any]:
    description, columns = TABLES[table]
    fields = []
    for column, (data_type, meaning) in columns.items():
        extract = {"jsonPath": f"$[*].{column}"}
        source = {"fileObject": {"@id": RECORDS.format(table)}, "extract": extract}
        field = _node("cr:Field", f"{table}/{column}", description=meaning, source=source)
        fields.append(field | {"name": column, "dataType": f"sc:{data_type}"})
    return _node("cr:RecordSet", table, description=description, field=fields)


def _node(type_: str, id_: str, **properties: Any) -> dict[str, Any]:
    return {"@type": type_, "@id": id_, "name": id_, **properties}
