"""What MTurk accepts: botocore's service model, and the limits only its documentation states."""

import operator
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

import botocore.session
from botocore.validate import ParamValidator

from benchmarks.stand_ins.server import Json, Refusal

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
QUESTION_NAMESPACE = f"{SCHEMAS}/2006-07-14/ExternalQuestion.xsd"
ANSWER_NAMESPACE = f"{SCHEMAS}/2005-10-01/QuestionFormAnswers.xsd"

DAY = 24 * 60 * 60
LONGEST_TEXT = {
    "Title": 128,
    "Description": 2000,
    "Keywords": 1000,
    "RequesterAnnotation": 255,
    "RequesterFeedback": 1024,
}
NEVER_BLANK = ("Title", "Description", "Name", "Reason")
RANGES = {
    "AssignmentDurationInSeconds": (30, 365 * DAY),
    "LifetimeInSeconds": (30, 365 * DAY),
    "AutoApprovalDelayInSeconds": (0, 30 * DAY),
    "MaxAssignments": (1, 10**9),
}

LOCALE = "00000000000000000071"
ORDINARY_WORKER = {
    "000000000000000000L0": 100,  # Percentage approved
    "00000000000000000040": 1000,  # Number approved
    "00000000000000000060": 1,  # Adult
    LOCALE: {"Country": "US"},
}
MASTERS = ("2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6")
COMPARISONS = {
    "LessThan": operator.lt,
    "LessThanOrEqualTo": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanOrEqualTo": operator.ge,
    "EqualTo": operator.eq,
    "NotEqualTo": operator.ne,
}


@cache
def service_model() -> Any:
    return botocore.session.get_session().get_service_model("mturk")


def request_error(code: str, message: str) -> Refusal:
    return Refusal(message, code=f"AWS.MechanicalTurk.{code}")


def invalid(message: str) -> Refusal:
    return request_error("InvalidParameterValue", message)


def model_violations(document: Json, shape: Any) -> list[str]:
    report = ParamValidator().validate(document, shape)
    if report.has_errors():
        return [report.generate_report()]
    return list(_violations_botocore_skips(document, shape, shape.name))


def _violations_botocore_skips(value: Any, shape: Any, name: str) -> Iterator[str]:
    if shape.type_name == "structure":
        for member, item in value.items():
            yield from _violations_botocore_skips(item, shape.members[member], member)
    elif shape.type_name == "list":
        for item in value:
            yield from _violations_botocore_skips(item, shape.member, name)
    else:
        limits = shape.metadata
        size = len(value) if shape.type_name == "string" else value
        if "max" in limits and size > limits["max"]:
            yield f"{name} exceeds {limits['max']}"
        if "pattern" in limits and not re.fullmatch(limits["pattern"], value):
            yield f"{name} {value!r} does not match {limits['pattern']}"
        if "enum" in limits and value not in limits["enum"]:
            yield f"{name} {value!r} is not one of {limits['enum']}"


def check_limits(asked: Json) -> None:
    for name, value in asked.items():
        if name in LONGEST_TEXT and len(value) > LONGEST_TEXT[name]:
            raise invalid(f"{name} is longer than {LONGEST_TEXT[name]} characters.")
        if name in NEVER_BLANK and not value.strip():
            raise invalid(f"{name} is blank.")
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            raise invalid(f"{name} is outside {RANGES[name]}.")
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", asked.get("RequesterFeedback", "")):
        raise invalid("RequesterFeedback holds a control character.")


def check_requirements(requirements: list[Json], own_qualification_ids: Collection[str]) -> None:
    if len(requirements) > 10:
        raise invalid("A HIT takes at most 10 qualification requirements.")
    for requirement in requirements:
        type_id, comparator = requirement["QualificationTypeId"], requirement["Comparator"]
        if type_id not in (*own_qualification_ids, *ORDINARY_WORKER, *MASTERS):
            raise request_error("QualificationTypeDoesNotExist", f"{type_id} does not exist.")
        if {"ActionsGuarded", "RequiredToPreview"} <= requirement.keys():
            raise invalid("Give ActionsGuarded or RequiredToPreview, not both.")
        if requirement.get("IntegerValues" if type_id == LOCALE else "LocaleValues"):
            raise invalid(f"{type_id} takes the other kind of value.")
        if comparator in ("In", "NotIn"):
            fewest, most = 1, 30 if type_id == LOCALE else 15
        else:
            fewest = most = 1 if comparator in COMPARISONS else 0
        if not fewest <= len(_values(requirement)) <= most:
            raise invalid(f"{comparator} takes {fewest} to {most} values.")


def meets(requirement: Json, score: Any) -> bool:
    """`score` is None for a worker without the qualification."""
    comparator, values = str(requirement["Comparator"]), _values(requirement)
    if comparator in ("Exists", "DoesNotExist"):
        return (score is not None) == (comparator == "Exists")
    if score is None:
        return False
    if comparator in ("In", "NotIn"):
        return (score in values) == (comparator == "In")
    return bool(COMPARISONS[comparator](score, values[0]))


def _values(requirement: Json) -> list[Any]:
    return requirement.get("IntegerValues") or requirement.get("LocaleValues") or []


def external_url(question: str) -> str:
    if len(question.encode()) > 65_535:
        raise invalid("Question is longer than 65,535 bytes.")
    try:
        root = ElementTree.fromstring(question)
    except ElementTree.ParseError as error:
        raise request_error("XMLParseError", f"Question is not XML: {error}") from None
    names = ("ExternalQuestion", "ExternalURL", "FrameHeight")
    if [each.tag for each in root.iter()] != [f"{{{QUESTION_NAMESPACE}}}{name}" for name in names]:
        raise request_error("XMLParseError", "Question does not follow ExternalQuestion.xsd.")
    url, height = ((element.text or "").strip() for element in root)
    if not height.isdecimal():
        raise request_error("XMLParseError", "FrameHeight is not an integer.")
    if urlsplit(url).scheme != "https" or not urlsplit(url).hostname:
        raise invalid("ExternalURL must be an HTTPS address.")
    return url


def answer_xml(fields: Json) -> str:
    root = ElementTree.Element("QuestionFormAnswers", xmlns=ANSWER_NAMESPACE)
    for name, value in fields.items():
        answer = ElementTree.SubElement(root, "Answer")
        ElementTree.SubElement(answer, "QuestionIdentifier").text = name
        ElementTree.SubElement(answer, "FreeText").text = str(value)
    return '<?xml version="1.0" encoding="ASCII"?>' + ElementTree.tostring(root).decode()
