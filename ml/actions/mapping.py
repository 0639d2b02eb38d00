from django.core.files.storage import default_storage

from datasets.models import Image
from ml.actions.base import Action
from ml.data import maps
from ml.data.loaded import Loaded
from ml.models import MaterialMap
from ml.vision.materials.base import Mapper


class MapImages(Action):
    name = "map"
    button = "Map the images"
    hint = "For the overlay and the search. It changes no label."
    job_title = "Mapping with"

    def apply(self, loaded: Loaded[Mapper]) -> dict[str, int]:
        project = loaded.version.project
        images, materials = list(project.images.order_by("id")), list(project.materials.live())
        return {"mapped": sum(1 for _ in maps.map_images(loaded, images, materials))}

    def forget(self, kind: str, image: Image) -> None:
        for stale in MaterialMap.objects.filter(image=image):
            default_storage.delete(stale.file_name)
            stale.delete()
        image.flags.filter(kind__in=maps.DOUBTS, resolved_at=None).delete()
