"""LVIS: a file for each split, which is COCO too, and the upright images.

Gupta, Dollár and Girshick, "LVIS: A Dataset for Large Vocabulary Instance Segmentation", 2019.
Its scoring holds a detection against a model only where the label is known to be absent, or
to be boxed exhaustively. Nobody here is asked to box everything, so no label is exhaustive.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Count, QuerySet

from common.chunks import chunks
from datasets.exporters import coco
from datasets.exporters.base import Counts, Dataset, Destination, Format, in_split, reporting
from datasets.models import Region, Split
from datasets.subsets import Subset

# The most train images of a rare category, and of a common one.
RARE_IMAGES, COMMON_IMAGES = 10, 100
# Were it missing, torchvision would give the next region's mask to this one.
NO_OUTLINE = ',"segmentation":[]'
# LVIS has no crowds, and would otherwise expect one to be found as a single object.
CROWD = ',"ignore":1'

ONLY_BOXES = "For masks, export lvis-seg, which leaves out the images with an outline missing."
NO_NEGATIVES = "No label is known to be absent, so LVIS counts no false alarm in its AP."


def export(dataset: Dataset, destination: Destination) -> Counts:
    return _write(dataset, dataset.subset, destination)


def export_outlined(dataset: Dataset, destination: Destination) -> Counts:
    """A trainer would take a region with no outline for background, so its image is left out."""
    subset = dataset.subset
    unfinished = subset.regions().filter(outline=None).order_by().values("image")
    kept = replace(
        subset,
        chosen_images=subset.chosen_images.exclude(pk__in=unfinished),
        chosen_regions=subset.chosen_regions.exclude(image__in=unfinished),
    )
    return _write(dataset, kept, destination) | {
        "images_left_out": unfinished.distinct().count(),
        "regions_left_out": subset.regions().filter(image__in=unfinished).count(),
    }


def _write(dataset: Dataset, kept: Subset, destination: Destination) -> Counts:
    """`kept` is some of the dataset's images, with all their regions."""
    # Of the whole project, so that a category is as rare in every selection of it.
    whole = Subset.whole(kept.project, with_unreviewed=kept.with_unreviewed, sight=kept.sight)
    in_train, total = _tally(in_split(whole, Split.TRAIN)), kept.regions().count()
    counts = Counter(images=0, regions=0, negatives=0)
    for split in Split.values:
        part = in_split(kept, split)
        lines = coco.annotations(part.regions(), no_outline=NO_OUTLINE, crowd=CROWD)
        with destination.open(f"lvis_{split}.json") as file:
            written = coco.write_document(
                file,
                replace(dataset, subset=part),
                _categories(part, in_train),
                # Not the part's regions, for which each chunk would work out again what is kept.
                _images(coco.images(part), dataset.subset.regions(), counts),
                reporting(lines, total, dataset.progress, counts["regions"]),
            )
        counts.update(images=written["images"], regions=written["regions"])
        counts[f"{split}_images"] = written["images"]
    coco.copy_images(replace(dataset, subset=kept), destination)
    return dict(counts)


def _tally(subset: Subset) -> dict[int, tuple[int, int]]:
    """By category id: its images, and its regions."""
    rows = subset.regions().order_by().values_list("material__category_id")
    counted = rows.annotate(Count("image", distinct=True), Count("id"))
    return defaultdict(lambda: (0, 0), {pk: (images, regions) for pk, images, regions in counted})


def _categories(subset: Subset, in_train: dict[int, tuple[int, int]]) -> Iterator[coco.Entry]:
    here = _tally(subset)
    for entry in coco.categories(subset):
        (images, regions), (train_images, _) = here[entry["id"]], in_train[entry["id"]]
        yield entry | {
            "synonyms": [entry["name"]],
            "def": entry["description"],
            "image_count": images,
            "instance_count": regions,
            "frequency": frequency(train_images),
        }


def frequency(train_images: int) -> str:
    return "r" if train_images <= RARE_IMAGES else "c" if train_images <= COMMON_IMAGES else "f"


def _images(
    entries: Iterator[coco.Entry], regions: QuerySet[Region], counts: Counter[str]
) -> Iterator[coco.Entry]:
    for chunk in chunks(entries, 500):
        boxed = defaultdict(set)
        theirs = regions.filter(image__in=[entry["id"] for entry in chunk]).order_by("image")
        for image_id, category_id in theirs.values_list("image", "material__category_id"):
            boxed[image_id].add(category_id)
        for entry in chunk:
            shown = boxed[entry["id"]].union(entry["pos_category_ids"])
            # A model's unreviewed region may stand where people saw none. LVIS cannot say both.
            absent = [pk for pk in entry["neg_category_ids"] if pk not in shown]
            counts.update(negatives=len(absent))
            yield entry | {
                "neg_category_ids": absent,
                "not_exhaustive_category_ids": sorted(shown),
                # Loaders that were written for LVIS take the file's path from here.
                "coco_url": entry["file_name"],
            }


def _remarks(counts: Counts) -> list[str]:
    if not counts.get("regions"):
        return []
    lacks_outlines = counts.get("regions_without_outline") and "images_left_out" not in counts
    return [ONLY_BOXES] * bool(lacks_outlines) + [NO_NEGATIVES] * (not counts["negatives"])


ALL = Format(
    "lvis",
    "LVIS",
    "A COCO file for each split, for the LVIS API, torchvision and FiftyOne.",
    export,
    remarks=_remarks,
)
SEGMENTS = Format(
    "lvis-seg",
    "LVIS segments",
    "The same, with only the images in which every region has its outline.",
    export_outlined,
    omissions={"images_left_out": "with an outline missing", "regions_left_out": "in such images"},
    remarks=_remarks,
)
