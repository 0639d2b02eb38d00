"""What Prolific remembers, and the JSON it shows: no more fields than its specification lists."""

from dataclasses import dataclass, field
from datetime import datetime

from benchmarks.stand_ins.server import Json

UNDECIDED = ("ACTIVE", "PROCESSING", "AWAITING REVIEW")
DECIDED = ("APPROVED", "REJECTED")


def timestamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ") if moment else None


@dataclass
class Study:
    id: str
    fields: Json  # As the researcher sent them.
    created_at: datetime
    switch: str = "UNPUBLISHED"  # Then ACTIVE, PAUSED or STOPPED: what the researcher asked for.
    published_at: datetime | None = None
    submissions: list["Submission"] = field(default_factory=list, repr=False)

    @property
    def places(self) -> int:
        return int(self.fields["total_available_places"])

    @property
    def reward_cents(self) -> int:
        return int(self.fields["reward"])

    @property
    def codes(self) -> dict[str, list[Json]]:
        return {code["code"]: code["actions"] for code in self.fields["completion_codes"]}

    @property
    def places_taken(self) -> int:
        return self.count(*UNDECIDED, *DECIDED)

    @property
    def places_funded(self) -> int:
        if self.switch in ("ACTIVE", "PAUSED"):
            return self.places - self.count(*DECIDED)
        return self.count(*UNDECIDED)

    @property
    def status(self) -> str:
        if self.switch == "STOPPED" or self.count("AWAITING REVIEW", *DECIDED) >= self.places:
            return "AWAITING REVIEW" if self.count(*UNDECIDED) else "COMPLETED"
        return self.switch

    def count(self, *statuses: str) -> int:
        return sum(submission.status in statuses for submission in self.submissions)

    def detail(self) -> Json:
        state = {"id": self.id, "status": self.status, "is_ready_to_publish": True}
        return {"internal_name": None, "metadata": None} | self.fields | state

    def short(self) -> Json:
        shared = ("id", "name", "internal_name", "status", "estimated_completion_time", "reward")
        detail = self.detail()
        return {name: detail[name] for name in shared} | {
            "total_available_places": self.places,
            "places_taken": self.places_taken,
            "number_of_submissions": len(self.submissions),
            "published_at": timestamp(self.published_at),
            "date_created": timestamp(self.created_at),
        }


@dataclass
class Submission:
    id: str
    study_id: str
    participant_id: str
    started_at: datetime
    status: str = "ACTIVE"
    completed_at: datetime | None = None
    code: str | None = None
    return_requested: datetime | None = None
    rejection: tuple[str, str] | None = None  # The category and the message.
    bonus_cents: list[int] = field(default_factory=list)

    def short(self) -> Json:
        return self._in_every_form() | {
            "participant_id": self.participant_id,
            "study_code": self.code,
            "has_siblings": False,
            "return_requested": timestamp(self.return_requested),
        }

    def after_transition(self) -> Json:
        return self._in_every_form() | {
            "participant": self.participant_id,
            "entered_code": self.code,
            "study_id": self.study_id,
        }

    def detail(self) -> Json:
        return self.after_transition() | {
            "parent_study_id": None,
            "bonus_payments": self.bonus_cents,
            "return_requested": timestamp(self.return_requested),
        }

    def _in_every_form(self) -> Json:
        return {
            "id": self.id,
            "status": self.status,
            "started_at": timestamp(self.started_at),
            "completed_at": timestamp(self.completed_at),
        }


@dataclass
class Group:
    id: str
    name: str
    workspace_id: str
    description: str | None = None
    # When each participant was added, by id.
    members: dict[str, datetime] = field(default_factory=dict)

    def add(self, participant_ids: list[str], now: datetime) -> None:
        for participant_id in participant_ids:
            self.members.setdefault(participant_id, now)

    def remove(self, participant_ids: list[str]) -> None:
        for participant_id in participant_ids:
            self.members.pop(participant_id, None)

    def detail(self) -> Json:
        return {
            "id": self.id,
            "name": self.name,
            "workspace_id": self.workspace_id,
            "project_id": None,
            "description": self.description,
            "participant_count": len(self.members),
            "is_deleted": False,
        }

    def membership(self) -> Json:
        return {
            "results": [
                {"participant_id": participant_id, "datetime_created": timestamp(added_at)}
                for participant_id, added_at in self.members.items()
            ]
        }
