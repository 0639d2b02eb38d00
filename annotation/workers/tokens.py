"""Signed tokens. They stand for a worker, one paid task, their pictures or a study's examples."""

import hashlib
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from annotation.models import Page, Task, Worker
from annotation.prepared import Prepared
from datasets.models import Project

# It salts the tokens that workers hold, so it cannot change.
TASK_PURPOSE = "visit"


def worker_token(worker: Worker) -> str:
    return _sign("worker", worker.pk, worker)


def worker_path(worker: Worker) -> str:
    return reverse("work", args=[worker_token(worker)])


def worker_for(token: str, *, locked: bool = False) -> Worker | None:
    """A marketplace's worker has no personal link: it would get round their pay and the checks."""
    pk, link_key = _unsign("worker", token)
    for worker in _live_worker(locked, pk=pk, link_key=link_key) if pk else ():
        worker.is_locked = locked
        return worker
    return None


@Prepared
def _live_worker(locked: bool, *, pk: Any, link_key: Any) -> QuerySet[Worker]:
    live = Worker.objects.filter(pk=pk, link_key=link_key, revoked_at=None, marketplace="")
    live = live.select_for_update(no_key=True, of=["self"]) if locked else live
    return live.select_related("project", "consent")


def task_token(task: Task) -> str:
    return _sign(TASK_PURPOSE, task.pk, task.worker)


def task_for(token: str) -> Task | None:
    pk, link_key = _unsign(TASK_PURPOSE, token)
    live = Task.objects.filter(pk=pk, worker__link_key=link_key)
    related = ("campaign", "worker__project", "worker__consent")
    return live.select_related(*related).first() if pk else None


def media_path(page: Page) -> str:
    """Followed by `<position>/thumbnail.jpg` or `<position>/tiles/...`."""
    return f"/work/media/{_sign('media', page.pk, page.worker)}/"


def example_media_path(question_ids: list[int]) -> str:
    return f"/work/media/{_signer('example').sign_object(question_ids)}/"


def examples_path(project: Project, worker: Worker | None = None) -> str:
    """Followed by `<key>.jpg`. With no worker, it is for the page that shows what the work is."""
    if worker:
        return f"/work/examples/{_sign('examples', worker.pk, worker)}/"
    return f"/work/examples/{_signer('project-examples').sign(str(project.pk))}/"


def examples_reader(token: str) -> tuple[int, int | None] | None:
    """The ids of the project whose examples it reaches, and of its worker if it has one."""
    try:
        return int(_signer("project-examples").unsign(token)), None
    except BadSignature:
        pk, link_key = _unsign("examples", token)
    live = Worker.objects.filter(pk=pk, link_key=link_key, revoked_at=None)
    return live.values_list("project", "id").first()


def thumbnails_token(worker: Worker) -> str:
    return _sign("thumbnails", worker.pk, worker)


def thumbnails_reader(token: str) -> tuple[int, str]:
    """The worker's id and link key."""
    return _unsign("thumbnails", token)


def seal_image(image_id: int, worker_id: int) -> str:
    """It hides the id, by which workers could compare notes or look a published image up."""
    tag = _digest("image-tag", f"{worker_id}-{image_id}")[:20]
    return f"{tag}{image_id ^ _mask(tag):012x}"


def unseal_image(sealed: str, worker_id: int) -> int:
    """A bad seal gives an id that no row has."""
    image_id = int(sealed[20:], 16) ^ _mask(sealed[:20])
    return image_id if constant_time_compare(sealed, seal_image(image_id, worker_id)) else 0


def questions_shown(token: str) -> tuple[list[int], int | None]:
    """And to which worker, unless they are an example."""
    try:
        return list(_signer("example").unsign_object(token)), None
    except BadSignature:
        pk, link_key = _unsign("media", token)
    pages = Page.objects.filter(pk=pk, worker__link_key=link_key, worker__revoked_at=None)
    return pages.values_list("question_ids", "worker").first() or ([], None)


def _mask(tag: str) -> int:
    return int(_digest("image-mask", tag)[:12], 16)


def _digest(purpose: str, text: str) -> str:
    """Keyed BLAKE2, since each picture needs three and Django's HMAC takes ten times as long."""
    key = _key_for(purpose, settings.SECRET_KEY)
    return hashlib.blake2b(text.encode(), key=key, digest_size=16).hexdigest()


@lru_cache
def _key_for(purpose: str, secret: str) -> bytes:
    return salted_hmac(f"impasto.{purpose}", "", secret, algorithm="sha256").digest()


def _signer(purpose: str) -> Signer:
    return Signer(salt=f"impasto.{purpose}", sep=".")


def _sign(purpose: str, pk: int, worker: Worker) -> str:
    return _signer(purpose).sign(f"{pk}-{worker.link_key}")


def _unsign(purpose: str, token: str) -> tuple[int, str]:
    """A bad token gives an id that no row has."""
    try:
        pk, _, link_key = _signer(purpose).unsign(token).partition("-")
    except BadSignature:
        return 0, ""
    return int(pk), link_key
