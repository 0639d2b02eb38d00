"""A model's regions give way to what people say, whichever of the two came first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from datasets.geometry import box_iou
from datasets.models import Origin, Presence, Region, Review

SAME_REGION_IOU = 0.5


def overlaps(region: Region, others: Iterable[Region]) -> bool:
    return any(box_iou(region.box_xyxy, other.box_xyxy) >= SAME_REGION_IOU for other in others)


class PeoplesWord:
    """The boxes that people drew in some images, and the materials settled as absent there."""

    def __init__(self, image_ids: Iterable[int]) -> None:
        self.boxes: dict[int, list[Region]] = defaultdict(list)
        drawn = Region.objects.filter(image__in=image_ids).exportable().exclude(origin=Origin.MODEL)
        for region in drawn:
            self.boxes[region.image_id].append(region)
        absences = Presence.objects.filter(image__in=image_ids, state=Presence.State.ABSENT)
        self.absent = set(absences.values_list("image", "material"))

    def displaces(self, guess: Region) -> bool:
        """One that workers have verified gives way only to a box that it would duplicate."""
        boxes = self.boxes[guess.image_id]
        if guess.audit == Region.Audit.VERIFIED:
            return overlaps(guess, (box for box in boxes if box.material_id == guess.material_id))
        return (guess.image_id, guess.material_id) in self.absent or overlaps(guess, boxes)


def follow_people(image_ids: Sequence[int]) -> None:
    """A guess gives way, and is back once what displaced it has gone. Take the project's lock.

    What a curator has accepted stays.
    """
    regions = Region.objects.filter(image__in=image_ids, maker__isnull=False)
    unreviewed = regions.filter(review=Review.UNREVIEWED).exportable()
    if guesses := [*unreviewed, *regions.filter(is_displaced=True)]:
        word = PeoplesWord({guess.image_id for guess in guesses})
        turned = [guess for guess in guesses if word.displaces(guess) != guess.is_displaced]
        for is_displaced, review in (True, Review.REPLACED), (False, Review.UNREVIEWED):
            ids = [guess.pk for guess in turned if guess.is_displaced != is_displaced]
            regions.filter(pk__in=ids).update(review=review, is_displaced=is_displaced)
