"""A leased page holds a slot of each of its questions, until it is saved or given back."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Page, Worker
from annotation.questions import tallies

PAGES_PER_BATCH = 50


def held_pages(worker: Worker) -> QuerySet[Page]:
    return worker.pages.filter(state=Page.State.LEASED).order_by("id")


def release_pages(pages: QuerySet[Page]) -> None:
    live = pages.filter(state=Page.State.LEASED)
    if not live.exists():
        return
    with transaction.atomic():
        # Read under their locks, since a submission or a renewal may have come first.
        lapsing = list(
            live.order_by("id").defer("items").select_for_update(no_key=True, of=["self"])
        )
        same = Page.objects.filter(pk__in=[page.pk for page in lapsing])
        same.update(state=Page.State.LAPSED)
        tallies.free_slots([pk for page in lapsing for pk in page.slot_question_ids])


def expire_leases() -> None:
    overdue = Page.objects.filter(state=Page.State.LEASED, expires_at__lt=timezone.now())
    # A batch at a time, so that no submission waits long behind it.
    while ids := list(overdue.values_list("id", flat=True)[:PAGES_PER_BATCH]):
        release_pages(overdue.filter(pk__in=ids))
