"""A stand-in for MTurk's requester API, for boto3 with `endpoint_url=url`.

The service has closed, so this follows its documentation alone. Error codes other than
HitAlreadyExists, HITDoesNotExist, InvalidAssignmentState and InsufficientFunds are guesses.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl

from botocore import xform_name

from benchmarks.stand_ins import mturk_rules as rules
from benchmarks.stand_ins.mturk_http import (
    CONTENT_TYPE,
    error,
    find,
    frame,
    missing,
    page,
    parse,
    require_signature,
)
from benchmarks.stand_ins.mturk_market import MTurkMarket, assignment_cost, fee, new_id
from benchmarks.stand_ins.mturk_records import SUBMITTED, Assignment, Hit, Qualification, document
from benchmarks.stand_ins.mturk_rules import invalid, request_error
from benchmarks.stand_ins.server import (
    Json,
    Paid,
    Refusal,
    Reply,
    Request,
    Unavailable,
    json_reply,
    notice,
)

PAGES = {("POST", "/mturk/externalSubmit"): "externalSubmit", ("GET", "/frame"): "frame"}
TOKENS_ARE_KEPT = timedelta(hours=24)

# By request token: the id of what it made, and until when that is remembered.
Tokens = dict[str, tuple[str, datetime]]


class MTurkStandIn(MTurkMarket):
    """Each operation is served by the method that boto3 names it, with an underscore in front."""

    pages = tuple(PAGES.values())
    search_lag = timedelta()  # How long ListQualificationTypes misses a new type.

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._hit_tokens: Tokens = {}
        self._bonus_tokens: Tokens = {}

    def _operation(self, request: Request) -> str:
        prefix = rules.service_model().metadata["targetPrefix"]
        target = request.headers.get("X-Amz-Target", "unknown").removeprefix(f"{prefix}.")
        return PAGES.get((request.method, request.path), target)

    def _perform(self, operation: str, request: Request) -> Reply:
        if operation == "frame":
            return frame(request.query.get("src", ""))
        if operation == "externalSubmit":
            return self._submit_in_browser(request)
        require_signature(request)
        serve = getattr(self, f"_{xform_name(operation)}", None)
        if serve is None or operation not in rules.service_model().operation_names:
            raise Refusal(f"The stand-in has no operation {operation}.", status=404)

        model = rules.service_model().operation_model(operation)
        asked = parse(request)
        if violations := rules.model_violations(asked, model.input_shape):
            raise Refusal("; ".join(violations))
        rules.check_limits(asked)
        answer = serve(asked) or {}
        violations = rules.model_violations(answer, model.output_shape)
        assert not violations, f"The stand-in's answer to {operation} is wrong: {violations}"
        return json_reply(200, answer, CONTENT_TYPE)

    def _refused(self, operation: str, refusal: Refusal) -> Reply:
        if refusal.code:
            return error(400, "RequestError", refusal.detail, refusal.code)
        kinds = {403: "UnrecognizedClientException", 404: "UnknownOperationException"}
        kind = kinds.get(refusal.status, "ValidationException")
        return error(refusal.status, kind, refusal.detail)

    def _throttled(self) -> Reply:
        return error(400, "ThrottlingException", "Rate exceeded")

    def _broken(self) -> Reply:
        return error(500, "ServiceFault", "Try again.", "AWS.ServiceUnavailable")

    def _submit_in_browser(self, request: Request) -> Reply:
        fields = dict(parse_qsl(request.body.decode(), keep_blank_values=True))
        try:
            self.submit(fields.get("assignmentId", ""), fields)
        except Unavailable as reason:
            raise Refusal(str(reason)) from None
        return notice(200, "HIT submitted")

    def _get_account_balance(self, asked: Json) -> Json:
        return {"AvailableBalance": f"{max(self.available, 0):.2f}"}

    def _create_hit_type(self, asked: Json) -> Json:
        defaults: Json = {
            "AutoApprovalDelayInSeconds": 30 * rules.DAY,
            "QualificationRequirements": [],
        }
        properties: dict[str, Any] = (
            defaults | asked | {"Reward": f"{Decimal(asked['Reward']):.2f}"}
        )
        rules.check_requirements(properties["QualificationRequirements"], self.qualifications)
        same = [type_id for type_id, known in self.hit_types.items() if known == properties]
        type_id = same[0] if same else new_id()
        self.hit_types[type_id] = properties
        return {"HITTypeId": type_id}

    def _create_hit_with_hit_type(self, asked: Json) -> Json:
        if hit_id := self._recall(self._hit_tokens, asked):
            raise request_error("HitAlreadyExists", f"The HIT with ID {hit_id} already exists.")
        hit = Hit(
            id=new_id(),
            type_id=asked["HITTypeId"],
            properties=find(self.hit_types, asked["HITTypeId"], "HITType"),
            question=asked.get("Question", ""),
            url=rules.external_url(asked.get("Question", "")),
            max_assignments=asked.get("MaxAssignments", 1),
            annotation=asked.get("RequesterAnnotation"),
            created_at=self.now(),
            expires_at=self.now() + timedelta(seconds=asked["LifetimeInSeconds"]),
        )
        require_funds(hit.max_assignments * assignment_cost(hit), self.available)
        self.hits[hit.id] = hit
        self._remember(self._hit_tokens, asked, hit.id)
        return {"HIT": hit.detail()}

    def _get_hit(self, asked: Json) -> Json:
        return {"HIT": find(self.hits, asked["HITId"], "HIT").detail()}

    def _list_hits(self, asked: Json) -> Json:
        hits = [hit for hit in reversed(self.hits.values()) if not hit.is_deleted]
        return page(asked, "HITs", hits, Hit.detail)

    def _list_reviewable_hits(self, asked: Json) -> Json:
        hits = [
            hit
            for hit in self.hits.values()
            if hit.status == asked.get("Status", "Reviewable")
            and hit.type_id == asked.get("HITTypeId", hit.type_id)
        ]
        return page(asked, "HITs", hits, Hit.detail)

    def _update_hit_review_status(self, asked: Json) -> None:
        hit, reverts = self._kept_hit(asked["HITId"]), asked.get("Revert", False)
        if hit.status != ("Reviewing" if reverts else "Reviewable"):
            raise request_error("InvalidHITState", f"The HIT is {hit.status}.")
        hit.is_reviewing = not reverts

    def _update_expiration_for_hit(self, asked: Json) -> None:
        hit = self._kept_hit(asked["HITId"])
        now, expires_at = self.now(), datetime.fromtimestamp(asked["ExpireAt"], UTC)
        # "Now" could fail on MTurk, so here it always does.
        if -5 < (expires_at - now).total_seconds() < 60:
            raise invalid("ExpireAt must be in the past or at least 60 seconds ahead.")
        if expires_at > now and hit.is_expired:
            require_funds(hit.untaken * assignment_cost(hit), self.available)
            hit.is_reviewing = False
        hit.expires_at = expires_at if expires_at > now else min(now, hit.expires_at)
        hit.is_expired = expires_at < now

    def _delete_hit(self, asked: Json) -> None:
        hit = self._kept_hit(asked["HITId"])
        if hit.status not in ("Reviewable", "Reviewing") or hit.count("Submitted"):
            raise request_error("InvalidHITState", "The HIT is open or has undecided work.")
        hit.is_deleted = True

    def _list_assignments_for_hit(self, asked: Json) -> Json:
        statuses = asked.get("AssignmentStatuses") or SUBMITTED
        assignments = self._kept_hit(asked["HITId"]).assignments.values()
        listed = [each.detail() for each in assignments if each.status in statuses]
        return page(asked, "Assignments", listed)

    def _get_assignment(self, asked: Json) -> Json:
        assignment = self._submitted(asked["AssignmentId"])
        return {"Assignment": assignment.detail(), "HIT": self.hits[assignment.hit_id].detail()}

    def _approve_assignment(self, asked: Json) -> None:
        assignment = self._submitted(asked["AssignmentId"])
        overrides = (
            assignment.status == "Rejected"
            and asked.get("OverrideRejection")
            and assignment.submitted_at
            and self.now() - assignment.submitted_at <= timedelta(days=30)
        )
        if not overrides:
            require_undecided(assignment)
        # Undecided work has money held for it; rejected work no longer does.
        funds = self.available if overrides else self.balance
        require_funds(assignment_cost(self.hits[assignment.hit_id]), funds)
        self._approve(assignment)
        assignment.feedback = asked.get("RequesterFeedback")

    def _reject_assignment(self, asked: Json) -> None:
        assignment = self._submitted(asked["AssignmentId"])
        require_undecided(assignment)
        if not asked["RequesterFeedback"].strip():
            raise invalid("A rejection needs RequesterFeedback.")
        assignment.status = "Rejected"
        assignment.decided_at = self.now()
        assignment.feedback = asked["RequesterFeedback"]

    def _send_bonus(self, asked: Json) -> None:
        if self._recall(self._bonus_tokens, asked):
            raise request_error("DuplicateRequest", "This UniqueRequestToken was already used.")
        assignment, amount = self._submitted(asked["AssignmentId"]), Decimal(asked["BonusAmount"])
        if assignment.worker_id != asked["WorkerId"]:
            raise invalid("The assignment is another worker's.")
        if not amount:
            raise invalid("BonusAmount must be more than zero.")
        require_funds(amount + fee(amount), self.available)
        self._pay(Paid("bonus", assignment.worker_id, assignment.id, amount, fee(amount)))
        bonus = {name: asked[name] for name in ("WorkerId", "AssignmentId", "Reason")}
        assignment.bonuses.append(
            document(**bonus, BonusAmount=f"{amount:.2f}", GrantTime=self.now())
        )
        self._remember(self._bonus_tokens, asked, assignment.id)

    def _list_bonus_payments(self, asked: Json) -> Json:
        if ("HITId" in asked) == ("AssignmentId" in asked):
            raise invalid("Give either HITId or AssignmentId.")
        if "HITId" in asked:
            assignments = [*self._kept_hit(asked["HITId"]).assignments.values()]
        else:
            assignments = [self._submitted(asked["AssignmentId"])]
        bonuses = [bonus for assignment in assignments for bonus in assignment.bonuses]
        return page(asked, "BonusPayments", bonuses)

    def _create_qualification_type(self, asked: Json) -> Json:
        name, status = asked["Name"], asked["QualificationTypeStatus"]
        if any(known.name == name for known in self.qualifications.values()):
            raise request_error("QualificationTypeAlreadyExists", f"The name {name} is taken.")
        qualification = Qualification(new_id(), name, asked["Description"], status, self.now())
        self.qualifications[qualification.id] = qualification
        return {"QualificationType": qualification.detail()}

    def _list_qualification_types(self, asked: Json) -> Json:
        found = [
            each.detail()
            for each in self.qualifications.values()
            if asked.get("Query", "").lower() in f"{each.name} {each.description}".lower()
            and each.created_at + self.search_lag <= self.now()
        ]
        return page(asked, "QualificationTypes", found)

    def _associate_qualification_with_worker(self, asked: Json) -> None:
        qualification = self._qualification(asked)
        qualification.scores[asked["WorkerId"]] = asked.get("IntegerValue", 1)
        if asked.get("SendNotification", True):
            qualification.emailed.append(asked["WorkerId"])

    def _disassociate_qualification_from_worker(self, asked: Json) -> None:
        scores = self._qualification(asked).scores
        find(scores, asked["WorkerId"], "Qualification")
        del scores[asked["WorkerId"]]

    def _list_workers_with_qualification_type(self, asked: Json) -> Json:
        qualification = self._qualification(asked)
        granted = {"QualificationTypeId": qualification.id, "Status": "Granted"}
        grants = [
            granted | {"WorkerId": worker_id, "IntegerValue": score}
            for worker_id, score in qualification.scores.items()
        ]
        return page(asked, "Qualifications", [] if asked.get("Status") == "Revoked" else grants)

    def _qualification(self, asked: Json) -> Qualification:
        return find(self.qualifications, asked["QualificationTypeId"], "QualificationType")

    def _kept_hit(self, hit_id: str) -> Hit:
        hit = find(self.hits, hit_id, "HIT")
        if hit.is_deleted:
            raise missing("HIT", hit_id)
        return hit

    def _submitted(self, assignment_id: str) -> Assignment:
        assignment = find(self.assignments, assignment_id, "Assignment")
        if assignment.status not in SUBMITTED or self.hits[assignment.hit_id].is_deleted:
            raise missing("Assignment", assignment_id)
        return assignment

    def _remember(self, tokens: Tokens, asked: Json, record_id: str) -> None:
        if "UniqueRequestToken" in asked:
            tokens[asked["UniqueRequestToken"]] = (record_id, self.now() + TOKENS_ARE_KEPT)

    def _recall(self, tokens: Tokens, asked: Json) -> str | None:
        record_id, kept_until = tokens.get(asked.get("UniqueRequestToken", ""), ("", self.now()))
        return record_id if record_id and self.now() < kept_until else None


def require_undecided(assignment: Assignment) -> None:
    if assignment.status != "Submitted":
        raise request_error("InvalidAssignmentState", f"The assignment is {assignment.status}.")


def require_funds(cost: Decimal, funds: Decimal) -> None:
    if cost > funds:
        raise request_error("InsufficientFunds", "The account has insufficient funds.")
