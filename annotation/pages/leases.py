"""Leases pages of questions to workers.

Locks are taken in one order everywhere: project, worker, page, instructions, questions by id,
campaign.
"""

from datetime import datetime, timedelta

from django.utils import timezone

from annotation.campaigns import invited, task_progress
from annotation.instructions import versions
from annotation.models import Page, Question, Task, Worker
from annotation.pages import contents, gone_items
from annotation.pages.situation import read_situation
from annotation.quality import admission
from annotation.questions import slots
from annotation.stages.base import Stage
from annotation.workers import consent
from common.bulk import add_one, create_rows


def lease_page(
    worker: Worker, stage: Stage, *, after: int | None = None, task: Task | None = None
) -> Page | None:
    """The page that the worker already holds, or else a new one; None if there is no work.

    `after` is the page in hand, when asking for the one to follow it. Raises `admission.Closed`.
    A marketplace's `task` ends, and is paid, when there is no more for its worker.
    """
    try:
        # Or two tabs could each lease a slot of the same question.
        with worker.turn():
            page = _lease(worker, stage, after, task)
    except invited.OnHold:
        # The page in hand is paid for, and stays theirs.
        raise
    except admission.Closed:
        # Again, since the refusal may have given it up, and it must come before other locks.
        with worker.turn():
            slots.release_pages(slots.held_pages(worker).filter(stage=stage.name))
        if not task or not consent.is_current(worker, worker.project.rules):
            raise
        page = None
    if task and not page and not after:
        task_progress.end_if_out_of_work(task)
    return page


def bring_back_skipped(worker: Worker, stage: Stage) -> None:
    worker.standings.filter(stage=stage.name).update(skipped_ids=[])


def renew_lease(page: Page) -> str:
    """Extend the lease if it is live, and return the page's state."""
    same = Page.objects.filter(pk=page.pk)
    same.filter(state=Page.State.LEASED).update(expires_at=_expiry(page.worker))
    return same.values_list("state", flat=True).get()


def _lease(worker: Worker, stage: Stage, after: int | None, task: Task | None) -> Page | None:
    if task:
        task.lock()
    rules, situation = worker.project.rules, read_situation(worker, stage)
    kind = admission.next_kind(worker, stage, situation.standing, rules)

    # A link or a task can hold no more than two: `after` excludes one, and the other is returned.
    held = list(slots.held_pages(worker).filter(stage=stage.name)) if situation.holds_pages else []
    for page in held:
        if page.pk != after and (not task or page.task_id == task.pk):
            if situation.instructions and situation.instructions.pk == page.instructions_id:
                # It spares reading them again.
                page.instructions = situation.instructions
            return _with_gone_marked(page) if situation.has_reported else page
    # What follows a tutorial, test or trial depends on how it went.
    if after and kind != Page.Kind.WORK:
        return None
    in_hand = [*held, *worker.pages.filter(pk=after)] if after else held

    # Before any question is locked, since it may wait for another lease to number them.
    instructions = situation.instructions or versions.current(worker.project_id, stage)
    size, pay = stage.rules_in(rules).page_size, ""
    campaign = invited.campaign_for(worker, stage) if situation.pays_invited and not task else None
    if task:
        size = task_progress.next_page_size(task, is_prefetch=bool(after))
    elif campaign and invited.pays_for(campaign, stage):
        size = campaign.page_size
    excluded_ids = [pk for page in in_hand for pk in page.question_ids]
    entries = size and contents.compose(
        kind, situation, rules, size=size, excluded_ids=excluded_ids
    )
    if not entries:
        return None
    if campaign:
        task, pay = invited.reserve_page(worker, campaign, stage)
    page = Page(
        worker=worker,
        task=task,
        pay=pay,
        stage=stage.name,
        kind=kind,
        instructions=instructions,
        question_ids=[entry.question.pk for entry in entries],
        gold_ids=[entry.gold_id for entry in entries],
        check_ids=[entry.question.pk for entry in entries if entry.is_check],
        items=contents.show(entries, kind, situation.standing, rules),
        leased_at=timezone.now(),
        expires_at=_expiry(worker),
    )
    [page.pk], page._state.adding = create_rows([page]), False
    page.image_ids = {entry.question.pk: entry.question.image_id for entry in entries}
    add_one(Question, "held", page.slot_question_ids)
    return page


def _with_gone_marked(page: Page) -> Page:
    """In memory only."""
    for position, reason in gone_items.find(page).items():
        page.items[position]["gone"] = reason
    return page


def _expiry(worker: Worker) -> datetime:
    return timezone.now() + timedelta(minutes=worker.project.rules.leases.minutes)
