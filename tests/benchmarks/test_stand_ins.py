import socket
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from urllib.parse import urlsplit

import boto3
import httpx2
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from benchmarks.stand_ins.mturk import MTurkStandIn
from benchmarks.stand_ins.mturk_rules import QUESTION_NAMESPACE
from benchmarks.stand_ins.prolific import ProlificStandIn
from benchmarks.stand_ins.server import Paid, Unavailable

ANN, BEN = "a" * 24, "b" * 24
STUDY = {
    "name": "Materials",
    "description": "Name what things are made of.",
    "external_study_url": "https://impasto.test/?p={{%PROLIFIC_PID%}}&s={{%SESSION_ID%}}",
    "prolific_id_option": "url_parameters",
    "total_available_places": 2,
    "estimated_completion_time": 4,
    "maximum_allowed_time": 14,
    "reward": 100,
    "completion_codes": [
        {"code": "DONE", "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
    ],
}
HIT_TYPE = {
    "Title": "Materials",
    "Description": "Name what things are made of.",
    "Reward": "0.13",
    "AssignmentDurationInSeconds": 600,
}


@pytest.fixture
def prolific():
    with ProlificStandIn(balance_cents=10_000) as stand_in:
        yield stand_in


@pytest.fixture
def api(prolific):
    headers = {"Authorization": f"Token {prolific.token}"}
    with httpx2.Client(base_url=f"{prolific.url}/api/v1/", headers=headers, trust_env=False) as api:
        yield api


@pytest.fixture
def browser():
    with httpx2.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def mturk():
    with MTurkStandIn(balance=Decimal(10)) as stand_in:
        yield stand_in


@pytest.fixture
def boto(mturk, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    session = boto3.Session("dummy", "dummy", region_name="us-east-1")
    return session.client("mturk", endpoint_url=mturk.url, config=config)


def publish(api, **changes):
    study_id = api.post("studies/", json=STUDY | changes).json()["id"]
    api.post(f"studies/{study_id}/transition/", json={"action": "PUBLISH"}).raise_for_status()
    return study_id


def question(url="https://impasto.test/?a=1&amp;b=2", namespace=QUESTION_NAMESPACE):
    inside = f"<ExternalURL>{url}</ExternalURL><FrameHeight>0</FrameHeight>"
    return f'<ExternalQuestion xmlns="{namespace}">{inside}</ExternalQuestion>'


def create_hit(boto, requirements=(), **changes):
    type_id = boto.create_hit_type(**HIT_TYPE, QualificationRequirements=requirements)["HITTypeId"]
    asked = {"HITTypeId": type_id, "LifetimeInSeconds": 3600, "Question": question()}
    return boto.create_hit_with_hit_type(**asked | changes)["HIT"]["HITId"]


def error_code(call, *arguments, **options):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **options)
    response = caught.value.response
    return response.get("TurkErrorCode", response["Error"]["Code"]).rpartition(".")[2]


@pytest.mark.parametrize(
    ("fault", "status", "studies"),
    [
        ("throttle", 429, 0),
        ("error", 500, 0),
        ("error_after", 500, 1),
        ("lost", None, 1),
        ("dropped", None, 0),
    ],
)
def test_each_fault_does_what_it_says(prolific, api, fault, status, studies):
    prolific.fail_next("create_study", fault)
    if status:
        assert api.post("studies/", json=STUDY).status_code == status
    else:
        with pytest.raises(httpx2.TransportError):
            api.post("studies/", json=STUDY)
    assert len(prolific.studies) == studies
    assert api.post("studies/", json=STUDY).status_code == 201
    assert (prolific.calls, prolific.refusals) == (["create_study"] * 2, [])


def test_the_hook_runs_either_side_of_the_effect(prolific, api):
    seen = []
    prolific.on_call = lambda operation, phase: seen.append((phase, len(prolific.studies)))
    api.post("studies/", json=STUDY)
    assert seen == [("before", 0), ("after", 1)]


def test_a_client_that_dies_while_sending_has_no_effect(prolific):
    with socket.create_connection(("127.0.0.1", urlsplit(prolific.url).port)) as connection:
        connection.sendall(b"POST /api/v1/studies/ HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    assert prolific.calls == []


@pytest.mark.parametrize(
    "change",
    [
        {"reward": 39},
        {"reward": "100"},
        {"maximum_allowed_time": 13},
        {"completion_codes": []},
        {"metadata": {"id": 1}},
        {"filters": [{"filter_id": "participant_group_blocklist", "selected_values": [ANN]}]},
        {"filters": [{"filter_id": "country", "selected_values": ["0"]}]},
        {"filters": [{"filter_id": "fluent-languages", "selected_values": ["English"]}]},
        {"filters": [{"filter_id": "fluent-languages", "selected_values": [1]}]},
        {"filters": [{"filter_id": "approval_rate", "selected_values": ["95"]}]},
        {"filters": [{"filter_id": "approval_rate", "selected_range": {"lower": 0.95}}]},
        {"filters": [{"filter_id": "approval_rate", "selected_range": {"lower": None}}]},
        {"description": "One<br>Two"},
    ],
)
def test_prolific_refuses_a_bad_study(prolific, api, change):
    assert api.post("studies/", json=STUDY | change).status_code == 400
    assert (len(prolific.refusals), prolific.studies) == (1, {})


def test_prolific_needs_its_token(api):
    assert api.get("submissions/", headers={"Authorization": "Token wrong"}).status_code == 401


def test_a_published_study_holds_funds_and_only_grows(prolific, api):
    workspace_id = api.get(f"projects/{prolific.project_id}/").json()["workspace"]
    path = f"studies/{publish(api)}/"
    assert api.get(f"workspaces/{workspace_id}/balance/").json()["available_balance"] == 9720
    for change in {"reward": 200}, {"total_available_places": 1}, {"total_available_places": 99}:
        assert api.patch(path, json=change).status_code == 400
    assert api.delete(path).status_code == 400
    assert api.post(f"{path}transition/", json={"action": "STOP"}).json()["status"] == "COMPLETED"
    assert prolific.held == 0
    assert api.patch(path, json={"total_available_places": 3}).json()["status"] == "ACTIVE"
    assert api.get(f"projects/{prolific.project_id}/studies/").json()["meta"] == {"count": 1}


def test_only_finished_work_is_approved_and_only_once(prolific, api, browser):
    study_id = publish(api)
    submission_id, url = prolific.start(study_id, ANN)
    path = f"submissions/{submission_id}/transition/"
    assert url == f"https://impasto.test/?p={ANN}&s={submission_id}"
    assert api.post(path, json={"action": "APPROVE"}).status_code == 400

    prolific.fail_at_random(1, seed=1)
    assert "Submission received" in browser.get(f"{prolific.url}/submissions/complete?cc=DONE").text
    prolific.fail_at_random(0)
    curt = {"action": "REJECT", "message": "x" * 99, "rejection_category": "OTHER"}
    assert api.post(path, json=curt).status_code == 400
    for _ in range(2):
        assert api.post(path, json={"action": "APPROVE"}).json()["status"] == "APPROVED"
    assert prolific.payments == [Paid("reward", ANN, submission_id, Decimal(1), Decimal("0.40"))]
    assert api.get(f"studies/{study_id}/cost/").json()["rewards"]["tax"]["amount"] == 7


def test_a_bonus_settles_later_and_is_paid_on_every_repeat(prolific, api):
    study_id = publish(api)
    submission_id, _ = prolific.start(study_id, ANN)
    prolific.settles_at_once = False
    bonus = {"study_id": study_id, "csv_bonuses": f"{submission_id},0.30"}
    bulk_id = api.post("submissions/bonus-payments/", json=bonus).json()["id"]
    for _ in range(2):
        assert api.post(f"bulk-bonus-payments/{bulk_id}/pay/").status_code == 202
    assert api.get(f"submissions/{submission_id}/").json()["bonus_payments"] == []
    prolific.settle_bonuses()
    assert api.get(f"submissions/{submission_id}/").json()["bonus_payments"] == [30, 30]


def test_submissions_come_in_pages_of_twenty(prolific, api):
    study_id = publish(api, total_available_places=21)
    for number in range(21):
        prolific.start(study_id, f"{number:024x}")
    first = api.get("submissions/", params={"study": study_id}).json()
    last = api.get(first["_links"]["next"]["href"]).json()
    assert (len(last["results"]), last["_links"]["next"]["href"]) == (1, None)
    assert api.get("submissions/", params={"study": study_id, "page": 3}).status_code == 404


def test_groups_and_turns_decide_who_may_start(prolific, api):
    group = {"name": "Out", "workspace_id": prolific.workspace_id}
    group_id = api.post("participant-groups/", json=group).json()["id"]
    blocklist = {"filter_id": "participant_group_blocklist", "selected_values": [group_id]}
    study_id = publish(api, filters=[blocklist])
    api.post(f"participant-groups/{group_id}/participants/", json={"participant_ids": [BEN]})
    with pytest.raises(Unavailable, match="blocklist"):
        prolific.start(study_id, BEN)
    prolific.give_back(prolific.start(study_id, ANN)[0])
    with pytest.raises(Unavailable, match="every turn"):
        prolific.start(study_id, ANN)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"UniqueRequestToken": "x" * 65}, "ValidationException"),
        ({"HITTypeId": "lower"}, "ValidationException"),
        ({"LifetimeInSeconds": 29}, "InvalidParameterValue"),
        ({"Question": question("http://impasto.test/")}, "InvalidParameterValue"),
        ({"Question": question("https://impasto.test/?a=1&b=2")}, "XMLParseError"),
        ({"Question": question(namespace="other")}, "XMLParseError"),
        ({"MaxAssignments": 99}, "InsufficientFunds"),
    ],
)
def test_mturk_refuses_a_bad_hit(mturk, boto, change, code):
    assert error_code(create_hit, boto, **change) == code
    assert mturk.hits == {}


def test_mturk_needs_a_signature(mturk, browser):
    target = {"X-Amz-Target": "MTurkRequesterServiceV20170117.GetAccountBalance"}
    assert browser.post(mturk.url, json={}, headers=target).status_code == 403


def test_mturk_faults_reach_boto3_as_its_own_errors(mturk, boto):
    for fault, code in ("throttle", "ThrottlingException"), ("error", "ServiceUnavailable"):
        mturk.fail_next("GetAccountBalance", fault)
        assert error_code(boto.get_account_balance) == code


def test_a_token_is_remembered_for_a_day(mturk, boto):
    hit_id = create_hit(boto, UniqueRequestToken="once")
    with pytest.raises(ClientError, match=hit_id):
        create_hit(boto, UniqueRequestToken="once")
    mturk.advance(timedelta(hours=24))
    assert create_hit(boto, UniqueRequestToken="once") != hit_id
    first = boto.list_hits()
    assert first["NumResults"] == 2
    assert "NextToken" not in boto.list_hits(NextToken=first["NextToken"])


def test_an_assignment_passes_on_and_is_paid_once(mturk, boto, browser):
    hit_id = create_hit(boto)
    assignment_id, _ = mturk.accept(hit_id, "AANN")
    mturk.advance(timedelta(minutes=11))
    assert mturk.accept(hit_id, "ABEN")[0] == assignment_id
    this = {"AssignmentId": assignment_id}
    assert error_code(boto.get_assignment, **this) == "AssignmentDoesNotExist"

    submit_url, form = f"{mturk.url}/mturk/externalSubmit", {"assignmentId": assignment_id}
    assert browser.post(submit_url, data=form).status_code == 400
    assert "HIT submitted" in browser.post(submit_url, data=form | {"receipt": "a&b"}).text
    assert "a&amp;b" in boto.list_assignments_for_hit(HITId=hit_id)["Assignments"][0]["Answer"]
    assert error_code(boto.delete_hit, HITId=hit_id) == "InvalidHITState"
    boto.reject_assignment(**this, RequesterFeedback="No.")
    boto.approve_assignment(**this, OverrideRejection=True)
    assert error_code(boto.approve_assignment, **this) == "InvalidAssignmentState"

    bonus = this | {"WorkerId": "ABEN", "BonusAmount": "0.02", "Reason": "Thanks"}
    boto.send_bonus(**bonus, UniqueRequestToken="once")
    assert error_code(boto.send_bonus, **bonus, UniqueRequestToken="once") == "DuplicateRequest"
    assert boto.list_bonus_payments(**this)["NumResults"] == 1
    assert mturk.payments == [
        Paid("reward", "ABEN", assignment_id, Decimal("0.13"), Decimal("0.03")),
        Paid("bonus", "ABEN", assignment_id, Decimal("0.02"), Decimal("0.01")),
    ]


def test_expiry_releases_funds_but_accepted_work_goes_on(mturk, boto):
    hit_id = create_hit(boto, MaxAssignments=3)
    assignment_id, _ = mturk.accept(hit_id, "AANN")
    assert boto.get_account_balance()["AvailableBalance"] == "9.52"
    boto.update_expiration_for_hit(HITId=hit_id, ExpireAt=datetime.fromtimestamp(0, UTC))
    assert boto.get_account_balance()["AvailableBalance"] == "9.84"
    assert boto.get_hit(HITId=hit_id)["HIT"]["HITStatus"] == "Unassignable"
    mturk.submit(assignment_id, {"receipt": "1"})
    assert boto.list_reviewable_hits()["NumResults"] == 1
    boto.update_hit_review_status(HITId=hit_id)
    assert boto.list_reviewable_hits()["NumResults"] == 0
    mturk.advance(timedelta(days=30))
    assert mturk.balance == Decimal("9.84")


def test_a_qualification_keeps_a_worker_out(mturk, boto):
    new = {"Name": "Out", "Description": "Excluded", "QualificationTypeStatus": "Active"}
    boto.create_qualification_type(**new)
    assert error_code(boto.create_qualification_type, **new) == "QualificationTypeAlreadyExists"
    [found] = boto.list_qualification_types(MustBeRequestable=False)["QualificationTypes"]
    this = {"QualificationTypeId": found["QualificationTypeId"]}
    hit_id = create_hit(boto, [this | {"Comparator": "DoesNotExist"}])
    boto.associate_qualification_with_worker(**this, WorkerId="AANN")
    assert boto.list_workers_with_qualification_type(**this)["NumResults"] == 1
    with pytest.raises(Unavailable):
        mturk.accept(hit_id, "AANN")
    boto.disassociate_qualification_from_worker(**this, WorkerId="AANN")
    mturk.accept(hit_id, "AANN")
