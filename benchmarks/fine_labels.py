"""Treats a COCO file's categories as one material's fine labels, and trains `fine` on them.

    python -m benchmarks.fine_labels FOLDER [--source fmd] [--without NAME] [--across SOURCE]

FOLDER holds images/ and an annotations.json whose images have a `split` and a `source`. With
--across, a second source is a second project, and each model is also tested on the other's images.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from django.core.management import call_command

from benchmarks.homes import start_django

# Smaller boxes show no texture. The paper's fine stage leaves them out too.
MIN_AREA = 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", default="fmd")
    parser.add_argument("--without", action="append", default=[])
    parser.add_argument("--across")
    parser.add_argument("--home", type=Path, help="keeps the projects")
    asked = parser.parse_args()
    document = json.loads((asked.folder / "annotations.json").read_text())
    names = {c["id"]: c["name"] for c in document["categories"] if c["name"] not in asked.without}
    first = of_source(document, asked.source, names, min_area=0)
    used = {annotation["fine_label"] for annotation in first["annotations"]}
    names = {pk: name for pk, name in names.items() if name in used}
    sources = {asked.source: of_source(document, asked.source, names, min_area=0)}
    if asked.across:
        sources[asked.across] = of_source(document, asked.across, names, min_area=MIN_AREA)

    with tempfile.TemporaryDirectory() as scratch:
        start_django(asked.home or Path(scratch) / "home")
        for source, coco in sources.items():
            (folder := Path(scratch) / source).mkdir()
            for name in (image["file_name"] for image in coco["images"]):
                (folder / name).symlink_to((asked.folder / "images" / name).resolve())
            (folder / "coco.json").write_text(json.dumps(coco))
            call_command("ingest", source, folder, annotations=folder / "coco.json")
        call_command("train", asked.source, "fine")
        if asked.across:
            call_command("evaluate", asked.source, "fine", across=asked.across)


def of_source(document: Any, source: str, names: dict[int, str], min_area: int) -> dict[str, Any]:
    images = {image["id"]: image for image in document["images"] if image["source"] == source}
    annotations = [
        each | {"category_id": 1, "fine_label": names[each["category_id"]]}
        for each in document["annotations"]
        if each["image_id"] in images
        and each["category_id"] in names
        and each["bbox"][2] * each["bbox"][3] > min_area
    ]
    labelled = sorted({annotation["image_id"] for annotation in annotations})
    labels = [{"name": name} for name in names.values()]
    return {
        "categories": [{"id": 1, "name": "stuff", "fine_labels": labels}],
        "images": [images[pk] for pk in labelled],
        "annotations": annotations,
    }


if __name__ == "__main__":
    main()
