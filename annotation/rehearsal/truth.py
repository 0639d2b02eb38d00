"""What a simulated crowd is looking at: the project's images, as a COCO file says they are."""

import random
from collections import defaultdict

from annotation.stages.simulation import Instance, Scene
from common.errors import Refusal
from datasets.importers.coco.document import CocoFile
from datasets.importers.coco.labels import match_categories, materials_by_category
from datasets.importers.coco.regions import read_region
from datasets.importers.known_images import stored_images
from datasets.importers.names import match, only_sure
from datasets.models import Project
from datasets.projects.studies import load_study


def read_scenes(project: Project, coco: CocoFile) -> list[Scene]:
    """One for each of the project's images that the file lists."""
    match_categories(coco, [material.name for material in load_study(project).materials])
    materials = materials_by_category(project, coco)
    images = project.images.in_bulk()
    named = [(name, image.id) for image in stored_images(project) for name in image.names]
    # Impasto's own exports rename the files, and keep the name that each came with.
    source_names = [str(getattr(entry, "source_name", "")) for entry in coco.images]
    by_file = only_sure(match((entry.file_name for entry in coco.images), named))
    by_source = only_sure(match(source_names, named))
    scenes = []
    for entry, source_name in zip(coco.images, source_names, strict=True):
        if (image_id := by_file.get(entry.file_name) or by_source.get(source_name)) not in images:
            continue
        image, instances = images[image_id], defaultdict(list)
        for annotation in coco.annotations.get(str(entry.id), []):
            try:
                region, _ = read_region(annotation, image, materials)
            except ValueError as error:
                where = f"{coco.name}, annotation {annotation.get('id', 'with no id')}"
                raise Refusal(f"{where}: {str(error).rstrip('.')}.") from error
            # Where the file gives no fine label, any will serve as the one to be found.
            options = region.material.live_fine_labels
            label = region.fine_label if region.fine_label in options else None
            label = label or (random.choice(options) if options else None)
            instance = Instance(region.box_xyxy, label.name if label else None)
            instances[region.material.name].append(instance)
        scenes.append(Scene(image.size_wh, dict(instances), image.pk, image.split))
    if not scenes:
        raise Refusal(f"No file_name in {coco.name} is the name of an image of “{project.name}”.")
    return scenes
