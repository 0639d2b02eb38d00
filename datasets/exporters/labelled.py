"""Each image with its regions, as plain values. Models would cost more than all else."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from os import cpu_count
from typing import NamedTuple, TypeVar

from pydantic_core import from_json

from common.chunks import chunks
from common.raw_rows import row_blocks
from datasets.exporters.base import CHUNK_SIZE, IMAGES_PER_CHUNK, Dataset, file_stem
from datasets.geometry import Box
from datasets.masks import Segmentation
from datasets.models import Presence
from datasets.subsets import Subset

Made = TypeVar("Made")
# Each may hold a whole picture.
MOST_THREADS = 4


class PlainOutline(NamedTuple):
    segmentation: Segmentation
    area: int
    origin: str
    maker_id: str | None
    review: str


class PlainRegion(NamedTuple):
    pk: int
    material_id: int
    is_crowd: bool
    origin: str
    maker_id: str | None
    score: float | None
    review: str
    audit: str
    fine_label_id: int | None
    fine_origin: str
    box_xyxy: Box
    # None also if outlines were not asked for.
    outline: PlainOutline | None


class LabelledImage(NamedTuple):
    pk: int
    source_name: str
    sha256: str
    split: str
    size_wh: tuple[int, int]
    stem: str
    regions: list[PlainRegion]
    # It has no region, and every material is absent.
    is_known_empty: bool


REGION_FIELDS = PlainRegion._fields[:-2]


def labelled_images(dataset: Dataset, *, with_outlines: bool = False) -> Iterator[LabelledImage]:
    """A few at a time, in order of id, reporting progress."""
    subset, done = dataset.subset, 0
    total, material_count = subset.images().count(), subset.materials().count()
    images = subset.images().values_list("id", "source_name", "sha256", "split", "width", "height")
    for chunk in chunks(images.iterator(CHUNK_SIZE), IMAGES_PER_CHUNK):
        ids = [row[0] for row in chunk]
        regions = _regions_by_image(subset, ids, with_outlines=with_outlines)
        bare = subset.presences_in([pk for pk in ids if pk not in regions])
        absent = Counter(bare.filter(state=Presence.State.ABSENT).values_list("image", flat=True))
        for pk, name, sha256, split, width, height in chunk:
            is_empty = pk not in regions and absent[pk] == material_count
            stem = file_stem(pk, name)
            yield LabelledImage(
                pk, name, sha256, split, (width, height), stem, regions[pk], is_empty
            )
            dataset.progress(done := done + 1, total)


def in_threads(
    work: Callable[[LabelledImage], Made], images: Iterable[LabelledImage]
) -> Iterator[tuple[LabelledImage, Made]]:
    """In order, and only a few ahead. The work must not touch the database."""
    count = min(cpu_count() or 1, MOST_THREADS)
    ahead = deque[tuple[LabelledImage, Future[Made]]]()
    with ThreadPoolExecutor(count) as threads:
        for image in images:
            ahead.append((image, threads.submit(work, image)))
            if len(ahead) > 2 * count:
                first, made = ahead.popleft()
                yield first, made.result()
        yield from ((image, made.result()) for image, made in ahead)


def _regions_by_image(
    subset: Subset, image_ids: list[int], *, with_outlines: bool
) -> dict[int, list[PlainRegion]]:
    columns = [*REGION_FIELDS, "x0", "y0", "x1", "y1", "image"]
    columns += [f"outline__{name}" for name in PlainOutline._fields if with_outlines]
    rows = subset.regions().filter(image__in=image_ids).order_by("image", "id")
    by_image, box = defaultdict(list), len(REGION_FIELDS)
    for block in row_blocks(rows.values_list(*columns)):
        for row in block:
            its = row[box + 5 :]
            outline = PlainOutline._make((from_json(its[0]), *its[1:])) if its and its[0] else None
            by_image[row[box + 4]].append(
                PlainRegion._make((*row[:box], row[box : box + 4], outline))
            )
    return by_image
