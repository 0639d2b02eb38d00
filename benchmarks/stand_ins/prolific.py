"""A stand-in for Prolific's API, under `url + "/api/v1/"`.

It follows Prolific's OpenAPI specification and has never been compared with the live service.
"""

import re
from collections.abc import Callable
from functools import partial

from benchmarks.stand_ins import prolific_filters as filters
from benchmarks.stand_ins import prolific_rules as rules
from benchmarks.stand_ins.prolific_http import error_document, find, page, parse, read, read_bonus
from benchmarks.stand_ins.prolific_market import ProlificMarket, new_id
from benchmarks.stand_ins.prolific_records import DECIDED, UNDECIDED, Group, Study, timestamp
from benchmarks.stand_ins.server import Json, Refusal, Reply, Request, json_reply, notice

# Each operation is served by the method of the same name with an underscore in front.
ROUTES = {
    ("GET", "users/me/"): "get_user",
    ("GET", "filters/"): "list_filters",
    ("POST", "eligibility-count/"): "count_eligible",
    ("GET", "projects/{id}/"): "get_project",
    ("GET", "workspaces/{id}/balance/"): "balance",
    ("POST", "study-cost-calculator/"): "calculate_cost",
    ("POST", "studies/"): "create_study",
    ("GET", "projects/{id}/studies/"): "list_studies",
    ("GET", "studies/{id}/"): "get_study",
    ("PATCH", "studies/{id}/"): "update_study",
    ("DELETE", "studies/{id}/"): "delete_study",
    ("POST", "studies/{id}/transition/"): "transition_study",
    ("GET", "studies/{id}/cost/"): "study_cost",
    ("GET", "studies/{id}/submissions/counts/"): "count_submissions",
    ("GET", "submissions/"): "list_submissions",
    ("GET", "submissions/{id}/"): "get_submission",
    ("POST", "submissions/{id}/transition/"): "transition_submission",
    ("POST", "submissions/{id}/request-return/"): "request_return",
    ("POST", "submissions/bonus-payments/"): "set_up_bonus",
    ("POST", "bulk-bonus-payments/{id}/pay/"): "pay_bonus",
    ("POST", "participant-groups/"): "create_group",
    ("GET", "participant-groups/"): "list_groups",
    ("GET", "participant-groups/{id}/participants/"): "list_group_members",
    ("POST", "participant-groups/{id}/participants/"): "add_to_group",
    ("DELETE", "participant-groups/{id}/participants/"): "remove_from_group",
}
ID_IN_PATH = re.compile("(?<=/)[0-9a-f]{24}(?=/)")
# The specification declares their 400 without the "error" wrapper that the others have.
UNWRAPPED_ERRORS = (
    "calculate_cost",
    "create_study",
    "list_studies",
    "study_cost",
    "count_submissions",
    "list_submissions",
)
STUDY_TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "STOPPED",
    ("PAUSED", "STOP"): "STOPPED",
}
SUBMISSION_OUTCOMES = {"APPROVE": "APPROVED", "REJECT": "REJECTED", "UNREJECT": "AWAITING REVIEW"}
LISTING_QUERY = ("detailed", "workspace_id", "filter_tag")
PARTICIPANT_IDS = {"participant_ids": rules.list_of(rules.is_id)}


class ProlificStandIn(ProlificMarket):
    pages = ("complete",)
    approves_timed_out = False  # Reports differ on whether Prolific does.

    def _operation(self, request: Request) -> str:
        if (request.method, request.path) == ("GET", "/submissions/complete"):
            return "complete"
        route = ID_IN_PATH.sub("{id}", request.path).removeprefix("/api/v1/")
        return ROUTES.get((request.method, route), "unknown")

    def _perform(self, operation: str, request: Request) -> Reply:
        if operation == "complete":
            return self._complete_in_browser(request.query.get("cc", ""))
        if request.headers["Authorization"] != f"Token {self.token}":
            raise Refusal("The token is missing or wrong.", status=401)
        if operation == "unknown":
            raise Refusal(f"Not found: {request.method} {request.path}", status=404)
        serve: Callable[..., Reply] = getattr(self, f"_{operation}")
        return serve(request, *ID_IN_PATH.findall(request.path))

    def _refused(self, operation: str, refusal: Refusal) -> Reply:
        error = error_document(refusal.status, refusal.detail)
        is_unwrapped = refusal.status == 400 and operation in UNWRAPPED_ERRORS
        return json_reply(refusal.status, error if is_unwrapped else {"error": error})

    def _throttled(self) -> Reply:
        return json_reply(429, {"error": error_document(429, "Slow down.")})

    def _broken(self) -> Reply:
        # Not JSON: a gateway's error page would not be.
        return notice(500, "Server error")

    def _complete_in_browser(self, code: str) -> Reply:
        # Prolific knows who is signed in; here there must be only one candidate.
        working = [
            submission
            for submission in self.submissions.values()
            if submission.status == "ACTIVE" and code in self.studies[submission.study_id].codes
        ]
        if len(working) != 1:
            raise Refusal(f"{len(working)} active submissions could use this code")
        self.complete(working[0].id, code)
        return notice(200, "Submission received")

    def _get_user(self, request: Request) -> Reply:
        return json_reply(200, {"id": self.workspace_id[::-1], "user_type": "researcher"})

    def _list_filters(self, request: Request) -> Reply:
        rules.check_fields(request.query, {}, dict.fromkeys(LISTING_QUERY, rules.is_text))
        return json_reply(200, {"results": list(filters.listing(self.groups).values())})

    def _count_eligible(self, request: Request) -> Reply:
        optional = {"workspace_id": rules.one_of(self.workspace_id)}
        chosen = read(request, {"filters": rules.list_of(rules.is_object)}, optional)["filters"]
        filters.check(chosen, self.groups)
        count = sum(all(self._passes(it, who) for it in chosen) for who in self.profiles)
        return json_reply(200, {"count": count if count >= filters.LEAST_COUNT_SHOWN else 0})

    def _get_project(self, request: Request, project_id: str) -> Reply:
        project = {"id": project_id, "title": "Project", "type": "PRIVATE"}
        workspace_id = find({self.project_id: self.workspace_id}, project_id)
        return json_reply(200, project | {"workspace": workspace_id})

    def _balance(self, request: Request, workspace_id: str) -> Reply:
        balance = {
            "currency_code": find({self.workspace_id: self.currency}, workspace_id),
            "total_balance": int(self.balance * 100),
            "available_balance": int(self.available * 100),
        }
        return json_reply(200, balance)

    def _calculate_cost(self, request: Request) -> Reply:
        asked = read(request, {"reward": rules.is_count, "total_available_places": rules.is_count})
        total = self._cost(int(asked["reward"])) * asked["total_available_places"]
        return json_reply(200, {"total_cost": float(total)})

    def _create_study(self, request: Request) -> Reply:
        fields = parse(request)
        self._check_study(fields)
        study = Study(new_id(), fields, self.now())
        self.studies[study.id] = study
        return json_reply(201, study.detail())

    def _list_studies(self, request: Request, project_id: str) -> Reply:
        studies = [
            study.short() | {"total_cost": study.places * self._cost(study.reward_cents)}
            for study in find({self.project_id: self.studies}, project_id).values()
        ]
        return page(request, studies, "date_created")

    def _get_study(self, request: Request, study_id: str) -> Reply:
        return json_reply(200, find(self.studies, study_id).detail())

    def _update_study(self, request: Request, study_id: str) -> Reply:
        study, changes = find(self.studies, study_id), parse(request)
        self._check_study(study.fields | changes)
        if study.published_at:
            if frozen := sorted(changes.keys() - rules.EDITABLE_ONCE_PUBLISHED):
                raise rules.invalid(frozen[0], "Cannot change once the study is published.")
            if "total_available_places" in changes:
                self._raise_places(study, int(changes["total_available_places"]))
        study.fields |= changes
        return json_reply(200, study.detail())

    def _raise_places(self, study: Study, places: int) -> None:
        if places < study.places:
            raise rules.invalid("total_available_places", "Can only be increased.")
        if places > study.places:
            unfunded = places - study.count(*DECIDED) - study.places_funded
            self._require_funds(unfunded * self._cost(study.reward_cents))
            if study.status != "PAUSED":
                study.switch = "ACTIVE"

    def _delete_study(self, request: Request, study_id: str) -> Reply:
        if find(self.studies, study_id).published_at:
            raise Refusal("Only a draft can be deleted.")
        del self.studies[study_id]
        return Reply(200)

    def _transition_study(self, request: Request, study_id: str) -> Reply:
        study = find(self.studies, study_id)
        action = read(request, {"action": rules.is_text})["action"]
        switch = STUDY_TRANSITIONS.get((study.status, action))
        if switch is None:
            raise Refusal(f"Cannot {action} a study that is {study.status}.")
        if action == "PUBLISH":
            self._require_funds(study.places * self._cost(study.reward_cents))
            study.published_at = self.now()
        study.switch = switch
        return json_reply(200, study.detail())

    def _study_cost(self, request: Request, study_id: str) -> Reply:
        study = find(self.studies, study_id)
        is_projected = request.query.get("is_projected", "").lower() == "true"
        rewards = [study.reward_cents] * (study.places if is_projected else study.count("APPROVED"))
        bonuses = [cents for submission in study.submissions for cents in submission.bonus_cents]
        cost = {"rewards": self._cost_breakdown(rewards), "bonuses": self._cost_breakdown(bonuses)}
        return json_reply(200, cost)

    def _cost_breakdown(self, payments_cents: list[int]) -> Json:
        return {
            part: {"amount": cents, "currency": self.currency}
            for part, cents in zip(
                ("rewards", "fees", "tax"), self._totals(payments_cents), strict=True
            )
        }

    def _totals(self, payments_cents: list[int]) -> tuple[int, int, int]:
        charges = [self._fee_and_vat(cents) for cents in payments_cents]
        return sum(payments_cents), sum(fee for fee, _ in charges), sum(vat for _, vat in charges)

    def _count_submissions(self, request: Request, study_id: str) -> Reply:
        study = find(self.studies, study_id)
        unused = ("RESERVED", "PARTIALLY APPROVED", "SCREENED OUT")
        statuses = (*UNDECIDED, *DECIDED, "RETURNED", "TIMED-OUT", *unused)
        counts = {status: study.count(status) for status in statuses}
        return json_reply(200, counts | {"TOTAL": len(study.submissions)})

    def _list_submissions(self, request: Request) -> Reply:
        if "study" not in request.query:
            raise rules.invalid("study", "This field is required.")
        submissions = find(self.studies, request.query["study"]).submissions
        status = request.query.get("status", "").upper().replace("_", " ")
        listed = [each.short() for each in submissions if status in ("", each.status)]
        return page(request, listed, "started_at")

    def _get_submission(self, request: Request, submission_id: str) -> Reply:
        return json_reply(200, find(self.submissions, submission_id).detail())

    def _transition_submission(self, request: Request, submission_id: str) -> Reply:
        submission, asked = find(self.submissions, submission_id), parse(request)
        if asked.get("action") == "REJECT":
            rules.check_rejection(asked)
        else:
            rules.check_fields(asked, {"action": rules.one_of(*SUBMISSION_OUTCOMES)})

        match submission.status, asked["action"]:
            case "AWAITING REVIEW", _ if not self.decides_at_once:
                submission.status = "PROCESSING"
                again = partial(self._transition_submission, request, submission_id)
                self._processing.append((submission, again))
            case "AWAITING REVIEW", "APPROVE":
                self._approve(submission)
            case "TIMED-OUT", "APPROVE" if self.approves_timed_out:
                self._approve(submission)
            case "AWAITING REVIEW", "REJECT":
                submission.status = "REJECTED"
                submission.rejection = (asked["rejection_category"], asked["message"])
            case "REJECTED", "UNREJECT":
                submission.status = "AWAITING REVIEW"
            case status, action if status != SUBMISSION_OUTCOMES[action]:  # A repeat is ignored.
                raise Refusal(f"Cannot {action} a submission that is {status}.")
        return json_reply(200, submission.after_transition())

    def _request_return(self, request: Request, submission_id: str) -> Reply:
        submission = find(self.submissions, submission_id)
        read(request, {"request_return_reasons": rules.list_of(rules.is_text, at_least=1)})
        if submission.status not in UNDECIDED:
            raise Refusal(f"Cannot ask for the return of a submission that is {submission.status}.")
        submission.return_requested = self.now()
        requested = {
            "id": submission.id,
            "status": submission.status,
            "participant": submission.participant_id,
            "return_requested": timestamp(submission.return_requested),
        }
        return json_reply(200, requested)

    def _set_up_bonus(self, request: Request) -> Reply:
        asked = read(request, {"study_id": rules.is_id, "csv_bonuses": rules.is_text})
        study = find(self.studies, asked["study_id"])
        bonuses = [read_bonus(line, study) for line in asked["csv_bonuses"].strip().splitlines()]
        bulk_id = new_id()
        self._bulk_bonuses[bulk_id] = bonuses
        amount, fees, vat = self._totals([cents for _, cents in bonuses])
        totals = {"amount": amount, "fees": fees, "vat": vat, "total_amount": amount + fees + vat}
        return json_reply(201, {"id": bulk_id, "study": study.id} | totals)

    def _pay_bonus(self, request: Request, bulk_id: str) -> Reply:
        bonuses = find(self._bulk_bonuses, bulk_id)
        self._require_funds(sum(self._cost(cents) for _, cents in bonuses))
        self._unsettled_bonuses.extend(bonuses)
        if self.settles_at_once:
            self.settle_bonuses()
        return json_reply(202, "The bonuses will be paid shortly.")

    def _create_group(self, request: Request) -> Reply:
        required = {"name": rules.is_text, "workspace_id": rules.one_of(self.workspace_id)}
        asked = read(request, required, {"description": rules.is_text_or_null} | PARTICIPANT_IDS)
        group = Group(new_id(), asked["name"], self.workspace_id, asked.get("description"))
        group.add(asked.get("participant_ids", []), self.now())
        self.groups[group.id] = group
        return json_reply(201, group.detail())

    def _list_groups(self, request: Request) -> Reply:
        owners = {("workspace_id", self.workspace_id), ("project_id", self.project_id)}
        if owners.isdisjoint(request.query.items()):
            raise Refusal("Give your workspace_id or project_id.")
        groups = [] if request.query.get("active") == "false" else self.groups.values()
        return json_reply(200, {"results": [group.detail() for group in groups]})

    def _list_group_members(self, request: Request, group_id: str) -> Reply:
        return json_reply(200, find(self.groups, group_id).membership())

    def _add_to_group(self, request: Request, group_id: str) -> Reply:
        group = find(self.groups, group_id)
        group.add(read(request, PARTICIPANT_IDS)["participant_ids"], self.now())
        return json_reply(200, group.membership())

    def _remove_from_group(self, request: Request, group_id: str) -> Reply:
        group = find(self.groups, group_id)
        group.remove(read(request, PARTICIPANT_IDS)["participant_ids"])
        return json_reply(200, group.membership())

    def _check_study(self, fields: Json) -> None:
        rules.check_study(
            fields, project_id=self.project_id, currency=self.currency, group_ids=self.groups
        )
        filters.check(fields.get("filters") or [], self.groups)
