"""Prolific behind its API: the money, the clock and what participants do."""

import math
import secrets
from collections.abc import Callable, Collection
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

from benchmarks.stand_ins import prolific_filters as filters
from benchmarks.stand_ins.prolific_records import Group, Study, Submission
from benchmarks.stand_ins.server import Json, Paid, Refusal, StandIn, Unavailable

AUTO_APPROVAL_DELAY = timedelta(days=21)


def new_id() -> str:
    return secrets.token_hex(12)


def from_cents(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def share(cents: int, rate: float) -> int:
    # Through a fraction, so that a rate of 1/3 or 0.1 cannot fall just short of a half.
    return math.floor(cents * Fraction(rate).limit_denominator(10**6) + Fraction(1, 2))


class ProlificMarket(StandIn):
    def __init__(
        self,
        balance_cents: int = 1_000_000,
        fee_rate: float = 1 / 3,
        vat_rate: float = 0.2,
        currency: str = "GBP",
    ) -> None:
        super().__init__(from_cents(balance_cents))
        self.fee_rate = fee_rate
        self.vat_rate = vat_rate
        self.currency = currency
        self.token = secrets.token_hex(20)
        self.project_id = new_id()
        self.workspace_id = new_id()
        self.studies: dict[str, Study] = {}
        self.submissions: dict[str, Submission] = {}
        self.groups: dict[str, Group] = {}
        # By participant. Anyone else is ordinary, and is not counted as eligible.
        self.profiles: dict[str, Json] = {}
        self.settles_at_once = True
        self.decides_at_once = True
        self._processing: list[tuple[Submission, Callable[[], object]]] = []
        self._bulk_bonuses: dict[str, list[tuple[Submission, int]]] = {}
        self._unsettled_bonuses: list[tuple[Submission, int]] = []

    def start(self, study_id: str, participant_id: str) -> tuple[str, str]:
        with self.lock:
            self._catch_up()
            study = self.studies[study_id]
            self._check_room(study)
            self._check_eligible(study, participant_id)
            submission = Submission(new_id(), study_id, participant_id, self.now())
            self.submissions[submission.id] = submission
            study.submissions.append(submission)
            url = (
                study.fields["external_study_url"]
                .replace("{{%PROLIFIC_PID%}}", participant_id)
                .replace("{{%STUDY_ID%}}", study_id)
                .replace("{{%SESSION_ID%}}", submission.id)
            )
            return submission.id, url

    def complete(self, submission_id: str, code: str) -> None:
        """Any code is taken, as on Prolific; one the study does not know just awaits review."""
        with self.lock:
            submission = self._move(submission_id, ("ACTIVE",), "AWAITING REVIEW")
            submission.completed_at = self.now()
            submission.code = code
            for action in self.studies[submission.study_id].codes.get(code, []):
                self._carry_out(action, submission)

    def give_back(self, submission_id: str) -> None:
        self._move(submission_id, ("ACTIVE", "AWAITING REVIEW", "TIMED-OUT"), "RETURNED")

    def time_out(self, submission_id: str) -> None:
        self._move(submission_id, ("ACTIVE", "TIMED-OUT"), "TIMED-OUT")

    def finish_processing(self) -> None:
        with self.lock:
            self.decides_at_once = True
            while self._processing:
                submission, decide = self._processing.pop()
                submission.status = "AWAITING REVIEW"
                decide()

    def settle_bonuses(self) -> None:
        with self.lock:
            for submission, cents in self._unsettled_bonuses:
                submission.bonus_cents.append(cents)
                self._pay_cents("bonus", submission, cents)
            self._unsettled_bonuses.clear()

    @property
    def held(self) -> Decimal:
        with self.lock:
            for_places = sum(
                study.places_funded * self._cost(study.reward_cents)
                for study in self.studies.values()
            )
            for_bonuses = sum(self._cost(cents) for _, cents in self._unsettled_bonuses)
            return from_cents(for_places + for_bonuses)

    def _move(self, submission_id: str, sources: Collection[str], status: str) -> Submission:
        with self.lock:
            self._catch_up()
            submission = self.submissions[submission_id]
            if submission.status not in sources:
                raise Unavailable(f"The submission is {submission.status}")
            submission.status = status
            return submission

    def _check_room(self, study: Study) -> None:
        if study.status != "ACTIVE":
            raise Unavailable(f"The study is {study.status}")
        if study.places_taken >= study.places:
            raise Unavailable("Every place is taken")
        at_once = study.fields.get("submissions_config", {}).get("max_concurrent_submissions") or -1
        if 0 < at_once <= study.count("ACTIVE"):
            raise Unavailable("Too many participants are at work")

    def _check_eligible(self, study: Study, participant_id: str) -> None:
        earlier = [each for each in study.submissions if each.participant_id == participant_id]
        if any(submission.status == "ACTIVE" for submission in earlier):
            raise Unavailable("The participant is already at work")
        turns = study.fields.get("submissions_config", {}).get("max_submissions_per_participant")
        if 0 < (turns or 1) <= len(earlier):
            raise Unavailable("The participant has had every turn")

        for chosen in study.fields.get("filters") or []:
            if not self._passes(chosen, participant_id):
                raise Unavailable(f"The participant is kept out by {chosen['filter_id']}")

    def _passes(self, chosen: Json, participant_id: str) -> bool:
        if chosen["filter_id"] in (filters.BLOCKLIST, filters.ALLOWLIST):
            is_in = any(
                participant_id in self.groups[pk].members for pk in chosen["selected_values"]
            )
            return is_in if chosen["filter_id"] == filters.ALLOWLIST else not is_in
        profile = filters.ORDINARY_PARTICIPANT | self.profiles.get(participant_id, {})
        return filters.passes(chosen, profile)

    def _carry_out(self, action: Json, submission: Submission) -> None:
        match action["action"]:
            case "AUTOMATICALLY_APPROVE":
                self._approve(submission)
            case "REQUEST_RETURN":
                submission.return_requested = self.now()
            case "ADD_TO_PARTICIPANT_GROUP":
                self.groups[action["participant_group"]].add(
                    [submission.participant_id], self.now()
                )
            case "REMOVE_FROM_PARTICIPANT_GROUP":
                self.groups[action["participant_group"]].remove([submission.participant_id])

    def _catch_up(self) -> None:
        now = self.now()
        for submission in self.submissions.values():
            if submission.status == "ACTIVE":
                minutes = self.studies[submission.study_id].fields.get("maximum_allowed_time")
                if minutes and now > submission.started_at + timedelta(minutes=minutes):
                    submission.status = "TIMED-OUT"
            elif (
                submission.status == "AWAITING REVIEW"
                and submission.completed_at
                and now > submission.completed_at + AUTO_APPROVAL_DELAY
            ):
                self._approve(submission)

    def _approve(self, submission: Submission) -> None:
        submission.status = "APPROVED"
        self._pay_cents("reward", submission, self.studies[submission.study_id].reward_cents)

    def _fee_and_vat(self, cents: int) -> tuple[int, int]:
        # Prolific documents no rounding. Here it is per payment, half up to a cent:
        # first the fee, then the VAT on the rounded fee.
        fee = share(cents, self.fee_rate)
        return fee, share(fee, self.vat_rate)

    def _cost(self, cents: int) -> int:
        return cents + sum(self._fee_and_vat(cents))

    def _pay_cents(self, kind: str, submission: Submission, cents: int) -> None:
        amount, fee = from_cents(cents), from_cents(self._cost(cents) - cents)
        self._pay(Paid(kind, submission.participant_id, submission.id, amount, fee))

    def _require_funds(self, cents: int) -> None:
        if from_cents(cents) > self.available:
            raise Refusal("Insufficient funds in the workspace.")
