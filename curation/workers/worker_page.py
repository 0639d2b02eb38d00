"""Workers as a curator sees them: standing, accuracy, speed and recent work."""

from typing import Any

from django.db.models import Max, QuerySet, Sum

from annotation.models import Worker
from annotation.quality import voiding
from annotation.stages import STAGES, stages_of
from curation.common.cards import OF_QUESTION, answer_cards
from curation.workers.standings import stage_rows
from datasets.models import Project

RECENT_ANSWERS = 18
EVENTS_SHOWN = 100


def with_activity(project: Project) -> QuerySet[Worker]:
    """Its workers, each with an `answer_count` and when they were `last_seen`."""
    return project.workers.annotate(
        answer_count=Sum("pages__saved_answers", default=0),
        last_seen=Max("pages__submitted_at"),
    ).prefetch_related("standings")


def worker_context(worker: Worker) -> dict[str, Any]:
    recent = worker.answers.select_related(*OF_QUESTION).order_by("-id")
    stages, sheets = stages_of(worker.project), []
    for stage in stages:
        names = stage.choice_names(worker.project)
        answers = recent.filter(page__stage=stage.name)[:RECENT_ANSWERS]
        sheets.append((stage, [card for answer in answers for card in answer_cards(answer, names)]))
    return {
        "worker": worker,
        "rows": stage_rows([worker], stages, worker.project.rules)[0],
        # Boxes first: they are what a curator can best judge by eye.
        "sheets": sorted(sheets, key=lambda sheet: sheet[0].is_voted_on),
        "events": [
            (event, STAGES.get(event.stage))
            for event in worker.events.select_related("actor").order_by("-id")[:EVENTS_SHOWN]
        ],
        "answers_to_follow": worker.voiding_owed and voiding.yet_to_follow(worker).count(),
        "removal_request": worker.reports.filter(image=None, resolved_at=None).first(),
    }
