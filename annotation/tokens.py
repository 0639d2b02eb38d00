"""Signed tokens: one stands for a worker, another for the images of one of their pages."""

from django.core.signing import BadSignature, Signer
from django.urls import reverse

from annotation.models import Assignment, Worker
from datasets.models import Image


def worker_token(worker: Worker) -> str:
    return _sign("worker", worker.pk, worker)


def worker_path(worker: Worker) -> str:
    return reverse("work", args=[worker_token(worker)])


def worker_for(token: str) -> Worker | None:
    pk, link_key = _unsign("worker", token)
    live = Worker.objects.filter(pk=pk, link_key=link_key, revoked_at=None)
    return live.select_related("project", "consent").first()


def media_path(assignment: Assignment) -> str:
    """Followed by `<position>/thumbnail.jpg` or `<position>/tiles/...`."""
    return f"/work/media/{_sign('media', assignment.pk, assignment.worker)}/"


def image_for(token: str, position: int) -> Image | None:
    pk, link_key = _unsign("media", token)
    pages = Assignment.objects.filter(pk=pk, worker__link_key=link_key, worker__revoked_at=None)
    question_ids = pages.values_list("question_ids", flat=True).first() or []
    if position >= len(question_ids):
        return None
    return Image.objects.only("sha256").get(questions=question_ids[position])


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
