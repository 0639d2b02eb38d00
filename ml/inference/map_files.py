"""Maps a project's images, and writes the maps as files."""

from collections import Counter
from pathlib import Path, PurePosixPath

from common.progress import PhasedProgress
from datasets.exporters.base import Table
from datasets.exporters.shared_folder import staged_folder
from datasets.exporters.tables import write_table
from datasets.models import Image, Project
from datasets.study.taxonomy import name_key
from ml.actions.mapping import MapImages
from ml.data import maps
from ml.kinds import find_action
from ml.training import versions, weights

MAX_STEM_BYTES = 200


def write_maps(
    project: Project,
    folder: Path,
    *,
    split: str | None,
    forced: bool = False,
    progress: PhasedProgress,
) -> int:
    """If `forced`, the files give every pixel its likeliest material. What is kept never does."""
    version = versions.require_version(project, find_action(MapImages.name, None)[0])
    everything = list(project.images.order_by("id"))
    names = file_names(everything)
    images = [image for image in everything if split in (None, image.split)]
    materials = list(project.materials.live())
    unknown = None if forced else maps.unknown_value(materials)
    with staged_folder(folder, project=project, layout="maps") as destination:
        made = maps.map_images(weights.loaded(version, progress), images, materials)
        for class_map, image in zip(made, images, strict=True):
            with destination.open(names[image.pk]) as file:
                file.write(maps.category_png(class_map, materials, image.size_wh, unknown=unknown))
        rows = [(names[image.pk], image.source_name, image.pk, str(version)) for image in images]
        write_table(
            Table("maps", ["file", "source_name", "image_id", "model_version"], rows), destination
        )
        legend = [(material.category_id, material.name) for material in materials]
        legend += [(unknown, "unknown")] if unknown else []
        write_table(Table("categories", ["id", "name"], legend), destination)
    return len(images)


def file_names(images: list[Image]) -> dict[int, str]:
    """By image id: its source name's stem, with the id added wherever two could be confused."""

    def stem(image: Image) -> str:
        whole = PurePosixPath(image.source_name).stem
        return whole.encode()[:MAX_STEM_BYTES].decode(errors="ignore")

    stems = {image.pk: stem(image) for image in images}
    while True:
        uses = Counter(map(name_key, stems.values()))
        shared = [pk for pk, text in stems.items() if uses[name_key(text)] > 1]
        if not shared:
            return {pk: f"{text}.png" for pk, text in stems.items()}
        stems |= {pk: f"{stems[pk]}-{pk}" for pk in shared}
