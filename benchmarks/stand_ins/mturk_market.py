"""MTurk behind its API: the money, the clock and what workers do."""

import re
import secrets
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from urllib.parse import urlencode

from benchmarks.stand_ins import mturk_rules as rules
from benchmarks.stand_ins.mturk_records import FREED, Assignment, Hit, Qualification
from benchmarks.stand_ins.server import Json, Paid, StandIn, Unavailable

CENT = Decimal("0.01")
PREVIEW_ID = "ASSIGNMENT_ID_NOT_AVAILABLE"
SUBMIT_TO = "https://workersandbox.mturk.com"
HITS_ARE_KEPT = timedelta(days=120)


def new_id() -> str:
    return secrets.token_hex(15).upper()


def fee(amount: Decimal, max_assignments: int = 1) -> Decimal:
    """Per payment, half up to a cent, and never less than one."""
    rate = Decimal("0.4") if max_assignments >= 10 else Decimal("0.2")
    return max(CENT, (amount * rate).quantize(CENT, ROUND_HALF_UP))


def assignment_cost(hit: Hit) -> Decimal:
    return hit.reward + fee(hit.reward, hit.max_assignments)


def with_query(url: str, **parameters: str) -> str:
    return url + ("&" if "?" in url else "?") + urlencode(parameters)


class MTurkMarket(StandIn):
    def __init__(self, balance: Decimal = Decimal("10000.00")) -> None:
        super().__init__(Decimal(balance))
        self.hit_types: dict[str, Json] = {}
        self.hits: dict[str, Hit] = {}
        self.assignments: dict[str, Assignment] = {}
        self.qualifications: dict[str, Qualification] = {}
        # By worker id, the system qualifications in which one differs from ORDINARY_WORKER.
        self.profiles: dict[str, Json] = {}

    def open_hit_ids(self) -> list[str]:
        with self.lock:
            self._catch_up()
            return [hit.id for hit in self.hits.values() if hit.status == "Assignable"]

    def preview(self, hit_id: str) -> str:
        with self.lock:
            return with_query(self.hits[hit_id].url, assignmentId=PREVIEW_ID, hitId=hit_id)

    def accept(self, hit_id: str, worker_id: str) -> tuple[str, str]:
        if not re.fullmatch("A[A-Z0-9]{1,63}", worker_id):
            raise ValueError(f"{worker_id!r} is not shaped like a worker id")
        with self.lock:
            self._catch_up()
            hit = self.hits[hit_id]
            self._check_may_accept(hit, worker_id)
            # A freed assignment passes to the next worker under the same id.
            freed = [each.id for each in hit.assignments.values() if each.status in FREED]
            assignment_id = freed[0] if freed else new_id()
            now = self.now()
            assignment = Assignment(assignment_id, hit_id, worker_id, now, now + hit.duration)
            self.assignments[assignment_id] = hit.assignments[assignment_id] = assignment
            return assignment_id, with_query(
                hit.url,
                assignmentId=assignment_id,
                hitId=hit_id,
                workerId=worker_id,
                turkSubmitTo=SUBMIT_TO,
            )

    def give_back(self, assignment_id: str) -> None:
        with self.lock:
            self._in_progress(assignment_id).status = "Returned"

    def time_out(self, assignment_id: str) -> None:
        with self.lock:
            self._in_progress(assignment_id).status = "Abandoned"

    def submit(self, assignment_id: str, fields: Json) -> None:
        answers = {name: value for name, value in fields.items() if name != "assignmentId"}
        with self.lock:
            assignment = self._in_progress(assignment_id)
            if not answers:
                raise Unavailable("The form needs a field besides assignmentId")
            assignment.status = "Submitted"
            assignment.answer = rules.answer_xml(answers)
            assignment.submitted_at = self.now()
            delay = self.hits[assignment.hit_id].auto_approval_delay
            assignment.auto_approval_at = assignment.submitted_at + delay

    @property
    def held(self) -> Decimal:
        with self.lock:
            funded = (hit.assignments_funded * assignment_cost(hit) for hit in self.hits.values())
            return sum(funded, Decimal(0))

    def _check_may_accept(self, hit: Hit, worker_id: str) -> None:
        if hit.status != "Assignable":
            raise Unavailable(f"The HIT is {hit.status}")
        holders = [each.worker_id for each in hit.assignments.values() if each.status not in FREED]
        if worker_id in holders:
            raise Unavailable("The worker already has an assignment of this HIT")
        for requirement in hit.properties["QualificationRequirements"]:
            type_id = requirement["QualificationTypeId"]
            if not rules.meets(requirement, self._score(worker_id, type_id)):
                raise Unavailable(f"The worker does not meet the requirement on {type_id}")

    def _score(self, worker_id: str, type_id: str) -> Any:
        if type_id in self.qualifications:
            return self.qualifications[type_id].scores.get(worker_id)
        return (rules.ORDINARY_WORKER | self.profiles.get(worker_id, {})).get(type_id)

    def _in_progress(self, assignment_id: str) -> Assignment:
        self._catch_up()
        assignment = self.assignments.get(assignment_id)
        if assignment is None or assignment.status != "Accepted":
            raise Unavailable(f"Nobody is working on assignment {assignment_id}")
        return assignment

    def _catch_up(self) -> None:
        now = self.now()
        for assignment in self.assignments.values():
            if assignment.status == "Accepted" and now > assignment.deadline:
                assignment.status = "Abandoned"
            elif assignment.status == "Submitted" and now >= (assignment.auto_approval_at or now):
                self._approve(assignment)
        long_ago = now - HITS_ARE_KEPT
        for hit in self.hits.values():
            hit.is_expired = now >= hit.expires_at
            if hit.created_at < long_ago and not hit.assignments_funded:
                hit.is_deleted = True

    def _approve(self, assignment: Assignment) -> None:
        hit = self.hits[assignment.hit_id]
        assignment.status = "Approved"
        assignment.decided_at = self.now()
        charge = fee(hit.reward, hit.max_assignments)
        self._pay(Paid("reward", assignment.worker_id, assignment.id, hit.reward, charge))
