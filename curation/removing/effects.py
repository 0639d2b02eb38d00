"""What a removal takes and what it leaves, in figures and in words."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Exists, OuterRef

from annotation import money
from annotation.campaigns import debts
from annotation.models import Page, Question
from common.wording import count_of
from curation.removing import imported_labels, whole_project, work_in_progress
from curation.removing.rows import Rows
from curation.removing.targets import Target
from datasets.models import Image, Project

NAMES_SHOWN = 10
PAGES_PER_QUERY = 100
# By kind: its noun, and what more to say of it.
GOING = {
    "images": ("image", ""),
    "presence": ("presence label", ""),
    "regions": ("region", ", with outlines and fine labels"),
    "answers": ("answer", " from workers and curators"),
    "changes": ("change", " in the history of curators' decisions"),
    "gold": ("gold question", ", which will count for or against nobody"),
    "trials": ("trial", " of experiments"),
    "maps": ("material map", ""),
    "reports": ("report", " from workers"),
    "exports": ("prepared export", ""),
    "experiments": ("experiment", ""),
    "models": ("model version", ""),
    "workers": ("worker", " with no paid task"),
}


@dataclass(frozen=True)
class Effects:
    subject: str
    is_whole_project: bool
    # By kind, as in GOING.
    going: dict[str, int]
    first_images: list[str]
    images_digest: str
    campaigns_closed: int
    jobs_stopped: int
    jobs_restarted: int
    releases: int
    has_ledger: bool
    owed: str
    open_pages: int
    shared_images: int
    models_kept: int

    @property
    def seen(self) -> str:
        """To send with the confirmation. While people are at work, only the images are held to."""
        return self.images_digest if self.open_pages else self.whole_digest

    @property
    def whole_digest(self) -> str:
        return self.images_digest + _digest(sorted(self.going.items()))

    @property
    def what_goes(self) -> list[str]:
        counted = [(self.going[kind], noun, "{}" + more) for kind, (noun, more) in GOING.items()]
        return _lines(*counted) + ["Its study and its settings"] * self.is_whole_project

    @property
    def what_happens(self) -> list[str]:
        return _lines(
            (self.campaigns_closed, "campaign", "{} will be closed. People at work finish."),
            (self.jobs_stopped, "job", "{} under way will be stopped."),
            (self.jobs_restarted, "job", "{} under way will start again."),
        )

    @property
    def what_stays(self) -> list[str]:
        owed = f", and the {self.owed} that workers are owed" if self.owed else ""
        return [f"The ledger{owed}"] * self.has_ledger + _lines(
            (self.releases, "release", "{}, whole and downloadable"),
            (self.open_pages, "open page", "{} that workers can still submit, for full pay"),
            (self.shared_images, "image", "The files of {} that another project uses"),
            (self.models_kept, "model version", "{} already trained"),
        )

    def document(self) -> dict[str, Any]:
        return {
            "going": self.going,
            "first_images": self.first_images,
            "campaigns_closed": self.campaigns_closed,
            "jobs_stopped": self.jobs_stopped,
            "jobs_restarted": self.jobs_restarted,
            "kept": {
                "releases": self.releases,
                "owed": self.owed,
                "open_pages": self.open_pages,
                "shared_images": self.shared_images,
                "models": self.models_kept,
            },
            "seen": self.seen,
        }


def survey(target: Target) -> Effects:
    project, images = target.project, target.images
    parts = [Rows.of_images(images), Rows.of_labels(target.labels)]
    going = sum((part.count() for part in parts), Counter[str]())
    going["presence"] += imported_labels.count_statements(target.labels)
    going["exports"] = work_in_progress.finished_exports(project).count()
    restarted = work_in_progress.running_readers(project).count()
    restarted += (
        work_in_progress.learning_from(project, images).filter(job__state="running").count()
    )
    campaigns, versions = 0, project.model_versions.exclude(ready_at=None)
    if target.is_whole_project:
        going.update(whole_project.count(project))
        campaigns, restarted = whole_project.live_campaigns(project).count(), 0
        versions = whole_project.lent_versions(project)
    elsewhere = Image.objects.filter(sha256=OuterRef("sha256"), removal=None)
    first = images.order_by("id").values_list("source_name", flat=True)[:NAMES_SHOWN]
    return Effects(
        subject=_subject(target, going["images"]),
        is_whole_project=target.is_whole_project,
        going={kind: going[kind] for kind in GOING},
        first_images=list(first),
        images_digest=digest_of_images(target),
        campaigns_closed=campaigns,
        jobs_stopped=work_in_progress.stopped_by(target).count(),
        jobs_restarted=restarted,
        releases=project.releases.exclude(made_at=None).count(),
        has_ledger=project.campaigns.exists(),
        owed=owed_by(project),
        open_pages=_count_open_pages(project, parts),
        shared_images=images.filter(Exists(elsewhere.exclude(project=project))).count(),
        models_kept=versions.count(),
    )


def digest_of_images(target: Target) -> str:
    ids = target.images.order_by("id").values_list("id", flat=True)
    return _digest((target.is_whole_project, target.imported and target.imported.pk, list(ids)))


def owed_by(project: Project) -> str:
    """Such as “€4.20 and $1.00”, or empty."""
    totals: dict[str, Decimal] = {}
    for campaign in project.campaigns.order_by("id"):
        totals[campaign.currency] = totals.get(campaign.currency, 0) + debts.owed(campaign)
    return " and ".join(money.show(total, unit) for unit, total in totals.items() if total)


def _subject(target: Target, image_count: int) -> str:
    if target.is_whole_project:
        return f"the project “{target.project}”"
    what = f"import {target.imported.pk}" if target.imported else count_of(image_count, "image")
    return f"{what} from “{target.project}”"


def _count_open_pages(project: Project, parts: list[Rows]) -> int:
    leased = Page.objects.filter(worker__project=project, state=Page.State.LEASED)
    pages, count = list(leased.values_list("question_ids", flat=True)), 0
    for start in range(0, len(pages), PAGES_PER_QUERY):
        some = pages[start : start + PAGES_PER_QUERY]
        shown = Question.objects.filter(pk__in={pk for page in some for pk in page})
        going = {pk for part in parts for (pk,) in (shown & part.questions).values_list("id")}
        count += sum(not going.isdisjoint(page) for page in some)
    return count


def _lines(*counted: tuple[int, str, str]) -> list[str]:
    return [line.format(count_of(count, noun)) for count, noun, line in counted if count]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
