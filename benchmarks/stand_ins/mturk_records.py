"""What MTurk remembers, and the JSON it shows."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from benchmarks.stand_ins.server import Json

FREED = ("Returned", "Abandoned")
DECIDED = ("Approved", "Rejected")
SUBMITTED = ("Submitted", *DECIDED)  # All that the API shows.


def document(**members: Any) -> Json:
    """MTurk leaves out what is unset, and gives times in seconds since the epoch."""
    return {
        name: int(value.timestamp()) if isinstance(value, datetime) else value
        for name, value in members.items()
        if value is not None
    }


@dataclass
class Hit:
    id: str
    type_id: str
    properties: Json  # Of its type, as sent to CreateHITType.
    question: str
    url: str
    max_assignments: int
    annotation: str | None
    created_at: datetime
    expires_at: datetime
    is_expired: bool = False
    is_reviewing: bool = False
    is_deleted: bool = False
    assignments: dict[str, "Assignment"] = field(default_factory=dict, repr=False)

    @property
    def reward(self) -> Decimal:
        return Decimal(self.properties["Reward"])

    @property
    def duration(self) -> timedelta:
        return timedelta(seconds=self.properties["AssignmentDurationInSeconds"])

    @property
    def auto_approval_delay(self) -> timedelta:
        return timedelta(seconds=self.properties["AutoApprovalDelayInSeconds"])

    @property
    def untaken(self) -> int:
        return self.max_assignments - self.count("Accepted", *SUBMITTED)

    @property
    def assignments_funded(self) -> int:
        return self.count("Accepted", "Submitted") + (0 if self.is_expired else self.untaken)

    @property
    def status(self) -> str:
        if self.is_deleted:
            return "Disposed"
        if self.untaken and not self.is_expired:
            return "Assignable"
        if self.count("Accepted"):
            return "Unassignable"
        return "Reviewing" if self.is_reviewing else "Reviewable"

    def count(self, *statuses: str) -> int:
        return sum(assignment.status in statuses for assignment in self.assignments.values())

    def detail(self) -> Json:
        return document(
            **self.properties,
            HITId=self.id,
            HITTypeId=self.type_id,
            HITGroupId=self.type_id,
            HITStatus=self.status,
            HITReviewStatus="NotReviewed",
            Question=self.question,
            MaxAssignments=self.max_assignments,
            RequesterAnnotation=self.annotation,
            CreationTime=self.created_at,
            Expiration=self.expires_at,
            # Work that is submitted but undecided is in none of the three counts.
            NumberOfAssignmentsPending=self.count("Accepted"),
            NumberOfAssignmentsAvailable=self.untaken,
            NumberOfAssignmentsCompleted=self.count(*DECIDED),
        )


@dataclass
class Assignment:
    id: str
    hit_id: str
    worker_id: str
    accepted_at: datetime
    deadline: datetime
    status: str = "Accepted"
    submitted_at: datetime | None = None
    auto_approval_at: datetime | None = None
    decided_at: datetime | None = None
    answer: str | None = None
    feedback: str | None = None
    bonuses: list[Json] = field(default_factory=list)  # As ListBonusPayments shows them.

    def detail(self) -> Json:
        return document(
            AssignmentId=self.id,
            HITId=self.hit_id,
            WorkerId=self.worker_id,
            AssignmentStatus=self.status,
            AcceptTime=self.accepted_at,
            SubmitTime=self.submitted_at,
            AutoApprovalTime=self.auto_approval_at,
            ApprovalTime=self.decided_at if self.status == "Approved" else None,
            RejectionTime=self.decided_at if self.status == "Rejected" else None,
            Answer=self.answer,
            RequesterFeedback=self.feedback,
        )


@dataclass
class Qualification:
    id: str
    name: str
    description: str
    status: str
    created_at: datetime
    scores: dict[str, int] = field(default_factory=dict)  # By worker id.
    emailed: list[str] = field(default_factory=list)  # Workers who were told of a grant.

    def detail(self) -> Json:
        return document(
            QualificationTypeId=self.id,
            Name=self.name,
            Description=self.description,
            QualificationTypeStatus=self.status,
            CreationTime=self.created_at,
            IsRequestable=True,
        )
