"""Which stored picture an address shows to the worker who holds it, if any."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.experiments.pairing import holder_of
from annotation.models import Page, Question, Report, Worker
from annotation.prepared import Prepared
from annotation.workers import tokens
from datasets.images.files import SMALL, SMALL_TYPE, VIEWABLE_PATTERN, derivative_name
from datasets.models import Image

MEDIA_ROUTE = rf"^work/media/(?P<token>[^/]+)/(?P<which>[0-9]{{1,3}})/(?P<name>{VIEWABLE_PATTERN})$"
THUMBNAIL_ROUTE = (
    rf"^work/thumbnails/(?P<token>[^/]+)/(?P<which>[0-9a-f]{{32}})/(?P<name>{re.escape(SMALL)})$"
)
_MEDIA, _THUMBNAIL = re.compile(MEDIA_ROUTE), re.compile(THUMBNAIL_ROUTE)
# A worker meets an image again for each material, over the weeks of a study.
CACHED = "private, max-age=2592000, immutable"


class Asked(NamedTuple):
    token: str
    # A position on the token's page, or a sealed image.
    which: str
    name: str

    @property
    def is_thumbnail(self) -> bool:
        return len(self.which) > 3

    @property
    def headers(self) -> dict[str, str]:
        return {
            "Cache-Control": CACHED,
            "Content-Type": SMALL_TYPE if self.name == SMALL else "image/jpeg",
            "X-Content-Type-Options": "nosniff",
        }


def asked_at(path: str) -> Asked | None:
    found = _THUMBNAIL.match(path[1:]) or _MEDIA.match(path[1:])
    return Asked(**found.groupdict()) if found else None


def thumbnail_paths(page: Page) -> list[str | None]:
    """By position, and None for a removed image. Each is the same on all this worker's pages."""
    token = tokens.thumbnails_token(page.worker)
    images = page.image_ids or {it.pk: it.image_id for it in _questions(ids=page.question_ids)}
    sealed = {pk: tokens.seal_image(image_id, page.worker_id) for pk, image_id in images.items()}
    return [
        f"/work/thumbnails/{token}/{sealed[pk]}/{SMALL}" if pk in sealed else None
        for pk in page.question_ids
    ]


def stored_names(batch: Iterable[Asked]) -> dict[Asked, str]:
    """Without those whose image is removed, on hold or reported by its worker."""
    thumbnails, others = defaultdict[str, list[Asked]](list), list[Asked]()
    for asked in batch:
        (thumbnails[asked.token] if asked.is_thumbnail else others).append(asked)
    hashes = _of_pages(others)
    for token, theirs in thumbnails.items():
        hashes |= _of_thumbnails(token, theirs)
    return {asked: derivative_name(sha256, asked.name) for asked, sha256 in hashes.items()}


def _of_thumbnails(token: str, batch: list[Asked]) -> dict[Asked, str]:
    worker_id, link_key = tokens.thumbnails_reader(token)
    ids = {asked: tokens.unseal_image(asked.which, worker_id) for asked in batch}
    shown = _shown_to(worker=worker_id, link_key=link_key, ids=[*ids.values()]) if worker_id else ()
    hashes = {image.pk: image.sha256 for image in shown}
    return {asked: hashes[pk] for asked, pk in ids.items() if pk in hashes}


def _of_pages(batch: list[Asked]) -> dict[Asked, str]:
    questions_shown = cache(tokens.questions_shown)

    @cache
    def hash_at(token: str, position: int, stimulus: str) -> str | None:
        question_ids, worker_id = questions_shown(token)
        if position >= len(question_ids):
            return None
        images = Image.objects.filter(holder_of(stimulus, question_ids[position]))
        return _not_withheld(images, worker_id or 0).values_list("sha256", flat=True).first()

    # All the tiles of an item are of one image.
    found = {
        it: hash_at(it.token, int(it.which), it.name if it.name.startswith("stimuli/") else "")
        for it in batch
    }
    return {asked: sha256 for asked, sha256 in found.items() if sha256}


def _not_withheld(images: QuerySet[Image], worker: Any) -> QuerySet[Image]:
    reports = Report.objects.filter(worker=worker, image=OuterRef("pk"))
    return images.filter(~Exists(reports), on_hold=False)


@Prepared
def _shown_to(*, worker: Any, link_key: Any, ids: list[Any]) -> QuerySet[Image]:
    live = Worker.objects.filter(pk=worker, link_key=link_key, revoked_at=None)
    images = Image.objects.filter(Exists(live.filter(project=OuterRef("project"))), pk__in=ids)
    return _not_withheld(images, worker).only("sha256").order_by()


@Prepared
def _questions(*, ids: list[Any]) -> QuerySet[Question]:
    return Question.objects.filter(pk__in=ids).only("image_id")
