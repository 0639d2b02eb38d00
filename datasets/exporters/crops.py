"""Each region's box as a JPEG, in a folder for its split, material and fine label."""

import re
from collections import Counter
from collections.abc import Iterable

import pyvips

from datasets.exporters.base import Counts, Dataset, Destination, Format
from datasets.files import derivative_name, local_copy
from datasets.geometry import pixel_box
from datasets.models import FineLabel, Material
from datasets.pixels import FULL

# Within the 255 bytes of a file system's name, at four bytes a character.
MAX_FOLDER_LENGTH = 55
WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)


def export(dataset: Dataset, destination: Destination) -> Counts:
    materials = list(dataset.subset.materials().prefetch_related("fine_labels"))
    material_folders = _folders(materials)
    label_folders: dict[int, str] = {}
    for material in materials:
        label_folders |= _folders(material.fine_labels.all())

    counts = Counter(images=0, regions=0)
    for item in dataset.labelled_images():
        counts.update(images=1, regions=len(item.regions))
        if not item.regions:
            continue
        with local_copy(derivative_name(item.image.sha256, FULL)) as path:
            # libvips keeps a large image on disk.
            picture = pyvips.Image.new_from_file(str(path))
            for region in item.regions:
                folder = f"{item.image.split}/{material_folders[region.material_id]}"
                # A folder cannot say that a label is only a model's suggestion.
                is_wanted = region.has_trusted_fine_label or dataset.subset.with_unreviewed
                if region.fine_label_id and is_wanted:
                    folder += f"/{label_folders[region.fine_label_id]}"
                x0, y0, x1, y1 = pixel_box(region.box_xyxy, item.image.size_wh)
                crop = picture.crop(x0, y0, x1 - x0, y1 - y0)
                with destination.open(f"{folder}/{item.stem}_{region.pk}.jpg") as file:
                    file.write(crop.jpegsave_buffer(Q=95, subsample_mode="off", keep="none"))
    return dict(counts)


def _folders(labels: Iterable[Material | FineLabel]) -> dict[int, str]:
    """Names that any file system takes. One that could be confused gets its id, after a dot."""
    plain = {
        label.pk: re.sub(r"[^\w-]+", " ", label.name)[:MAX_FOLDER_LENGTH].strip()
        for label in labels
    }
    uses = Counter(name.casefold() for name in plain.values())
    return {
        pk: name
        if name and uses[name.casefold()] == 1 and not WINDOWS_DEVICES.fullmatch(name)
        else f"{name}_.{pk}"
        for pk, name in plain.items()
    }


FORMAT = Format(
    "crops",
    "Crops",
    "Each region's box as a JPEG, in class folders.",
    export,
    always_has_pictures=True,
    can_hold_image_files=False,
)
