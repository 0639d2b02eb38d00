"""What needs a curator now. To add a kind, write its function and list it in `SOURCES`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum, auto

from django.utils import timezone

from annotation.campaigns.invited import unpaid_stages
from annotation.models import Standing, Worker
from annotation.quality import admission
from annotation.questions import agreement
from annotation.workers.remarks import open_remarks
from annotation.workers.reports import open_reports
from common import model_packages
from common.wording import count_of, some_of
from curation.common.remembering import counted
from curation.dashboard.situation import Action, Situation, choose_gold
from curation.imports.background import import_job
from datasets.importers.regions.rows import IMPORTED
from datasets.labels.derived.flags import open_flags
from datasets.labels.review import open_duplicates
from datasets.models import Maker, Review
from datasets.models.labels import VOUCHED_FOR
from ml.background import outline_jobs
from ml.inference import outlines

WORKERS_NAMED = 3
CANDIDATES_TRIED = 12
LATELY = timedelta(days=7)


class Urgency(IntEnum):
    MONEY_OWED = auto()
    WORK_STUCK = auto()
    # It costs more with each answer that comes.
    GETTING_WORSE = auto()
    CAN_WAIT = auto()


@dataclass(frozen=True)
class Alert:
    urgency: Urgency
    text: str
    action: Action

    @property
    def is_urgent(self) -> bool:
        return self.urgency <= Urgency.WORK_STUCK


def alerts_for(now: Situation) -> list[Alert]:
    """The most urgent first, and otherwise in the order of `SOURCES`."""
    return sorted((alert for source in SOURCES for alert in source(now)), key=lambda it: it.urgency)


def campaigns_in_need(now: Situation) -> Iterator[Alert]:
    for row in now.campaigns:
        for need in row.needs:
            urgency = Urgency.MONEY_OWED if need.is_debt else Urgency.WORK_STUCK
            action = now.link(need.deed, "campaign", row.campaign.pk)
            yield Alert(urgency, f"{row.name}: {need.text}", action)


def unpaid_work(now: Situation) -> Iterator[Alert]:
    """Whoever pays invited workers in one stage has probably overlooked the others."""
    campaigns = [row.campaign for row in now.campaigns]
    if all(campaign.is_remote for campaign in campaigns):
        return
    hired_for = {campaign.stage for campaign in campaigns}
    if unpaid := [it for it in unpaid_stages(now.project, campaigns) if it.name not in hired_for]:
        url = f"{now.url('new-campaign')}?marketplace=invitations&stage={unpaid[0].name}"
        text = f"Invited workers are not paid in {' or '.join(it.title for it in unpaid)}."
        yield Alert(Urgency.GETTING_WORSE, text, Action("Set the pay", url))


def last_import(now: Situation) -> Iterator[Alert]:
    if (job := import_job.jobs(now.project.pk).first()) is None:
        return
    see, result = now.link("See the import", "import", job.pk), job.result or {}
    if job.error:
        yield Alert(Urgency.WORK_STUCK, f"The last import failed. {job.error}", see)
    elif preview := result.get("preview"):
        text = f"An import of {count_of(preview['images'], 'image')} awaits your word."
        yield Alert(Urgency.WORK_STUCK, text, see)
    elif refused := result.get("refused"):
        text = f"The last import refused {count_of(len(refused), 'file')}."
        yield Alert(Urgency.CAN_WAIT, text, see)


def models_not_installed(now: Situation) -> Iterator[Alert]:
    if missing := model_packages.why_missing():
        yield Alert(Urgency.GETTING_WORSE, missing, now.link("Go to Models", "models"))


def outlines_not_made(now: Situation) -> Iterator[Alert]:
    if not now.uses.regions:
        return
    retry = Action("Try again", now.url("retry-outlines"), is_posted=True)
    if failure := outline_jobs.blocking_failure(now.project):
        ways_round = {
            "sam": Action("Use GrabCut instead", retry.url, is_posted=True, name="grabcut"),
            "dextr": now.link("Go to Models", "models"),
        }
        text = f"Outlines are on hold, and are tried again from time to time. {failure.error}"
        method = now.project.rules.outlines.method
        yield Alert(Urgency.WORK_STUCK, text, ways_round.get(method, retry))
    failed = outlines.regions_failed(now.project)
    if first := failed.select_related("image").first():
        text = (
            f"{count_of(failed.count(), 'region')} could not be outlined. "
            f"In {first.image.source_name}: {first.outline_error}"
        )
        yield Alert(Urgency.CAN_WAIT, text, retry)


def workers_held_up(now: Situation) -> Iterator[Alert]:
    asked = (it.stage for it in now.stages if it.open or it.stage.is_on(now.project.rules))
    for stage in asked if now.has_workers else ():
        waiting = admission.waiting_for_gold(now.project, stage, among_latest=CANDIDATES_TRIED)
        what = f"Waiting for more gold in {stage.title}, or for your decision"
        yield from _about_workers(now, Urgency.WORK_STUCK, what, waiting)


def doubtful_workers(now: Situation) -> Iterator[Alert]:
    def flagged(**flag: bool) -> list[Worker]:
        standings = Standing.objects.filter(**flag).exclude(state=Standing.State.SUSPENDED)
        working = workers.filter(standings__in=standings, revoked_at=None)
        return list(working.distinct())

    if not now.uses.crowd:
        return
    workers = now.project.workers.filter(voided_at=None).order_by("-id")
    for what, found in (
        ("Answering faster than a person can look", flagged(is_too_fast=True)),
        ("Their boxes hardly ever match gold", flagged(misses_gold=True)),
    ):
        yield from _about_workers(now, Urgency.GETTING_WORSE, what, found)
    stopped = workers.filter(
        standings__careless_from_id__isnull=False,
        standings__last_page_at__gte=timezone.now() - LATELY,
    )
    what = "Lately stopped as careless"
    yield from _about_workers(now, Urgency.CAN_WAIT, what, list(stopped.distinct()))


def too_little_gold(now: Situation) -> Iterator[Alert]:
    """For one stage at a time, the earliest first."""
    progress = next((it for it in now.open_stages if it.gold_lacking), None)
    if progress and now.has_workers:
        text = (
            f"Workers cannot be tested in {progress.stage.title} until it has more gold: "
            f"{progress.gold_lacking}."
        )
        yield Alert(Urgency.GETTING_WORSE, text, choose_gold(now, progress))


def unclear_instructions(now: Situation) -> Iterator[Alert]:
    if now.uses.crowd and (count := open_remarks(now.project).count()):
        text = f"Workers have left {count_of(count, 'remark')} on the instructions."
        yield Alert(Urgency.GETTING_WORSE, text, now.link("Read them", "remarks"))


def duplicates(now: Situation) -> Iterator[Alert]:
    if count := open_duplicates(now.project).count():
        text = f"{count_of(count, 'pair')} of images may be one picture twice, and cost twice."
        yield Alert(Urgency.GETTING_WORSE, text, now.link("Compare them", "duplicates"))


def labels_in_doubt(now: Situation) -> Iterator[Alert]:
    project = now.project
    if count := open_flags(project).count() + open_reports(project).count():
        text = f"For you to decide: {count_of(count, 'flag')} on labels or images."
        yield Alert(Urgency.CAN_WAIT, text, now.link("See the flags", "flags"))
    if count := counted(project, agreement.disputed(project)):
        text = f"For you to decide: {count_of(count, 'disputed question')}."
        yield Alert(Urgency.CAN_WAIT, text, now.link("See the disputes", "disputes"))


def imported_predictions(now: Situation) -> Iterator[Alert]:
    """The project's own models have their audits."""
    if not (makers := list(Maker.objects.filter(name__endswith=IMPORTED))):
        return
    guesses = now.project.regions.filter(maker__in=makers, review=Review.UNREVIEWED)
    if count := counted(now.project, guesses.exclude(VOUCHED_FOR).exportable()):
        text = f"For you to check: {count_of(count, 'imported prediction')}."
        action = Action("Review them", f"{now.url('grid')}?origin=model&review=unreviewed")
        yield Alert(Urgency.CAN_WAIT, text, action)


def _about_workers(
    now: Situation, urgency: Urgency, what: str, workers: Sequence[Worker]
) -> Iterator[Alert]:
    if not workers:
        return
    action = now.link("See the workers", "workers")
    if len(workers) == 1:
        action = now.link("See their work", "worker", workers[0].pk)
    yield Alert(urgency, f"{what}: {some_of(list(map(str, workers)), WORKERS_NAMED)}.", action)


SOURCES: tuple[Callable[[Situation], Iterator[Alert]], ...] = (
    campaigns_in_need,
    unpaid_work,
    last_import,
    models_not_installed,
    outlines_not_made,
    workers_held_up,
    doubtful_workers,
    too_little_gold,
    unclear_instructions,
    duplicates,
    labels_in_doubt,
    imported_predictions,
)
