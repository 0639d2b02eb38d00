from annotation.models.questions import HAS_OPEN_SLOT, Answer, Assignment, Gold, Question
from annotation.models.workers import ConsentVersion, Report, Standing, Worker, WorkerEvent

__all__ = [
    "HAS_OPEN_SLOT",
    "Answer",
    "Assignment",
    "ConsentVersion",
    "Gold",
    "Question",
    "Report",
    "Standing",
    "Worker",
    "WorkerEvent",
]
