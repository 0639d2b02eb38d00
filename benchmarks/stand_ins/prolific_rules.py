"""What Prolific accepts in a study and in a rejection."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from benchmarks.stand_ins.server import Json, Refusal

Check = Callable[[Any], object]
Checks = Mapping[str, Check]

LEAST_CENTS_AN_HOUR = {"GBP": 600, "USD": 800}
EDITABLE_ONCE_PUBLISHED = {"internal_name", "total_available_places", "submissions_config"}
DESCRIPTION_TAGS = {"b", "i", "em", "strong", "s", "u", "h1", "h2", "ol", "ul", "li", "p"}
GROUP_ACTIONS = ("ADD_TO_PARTICIPANT_GROUP", "REMOVE_FROM_PARTICIPANT_GROUP")
CODE_ACTIONS = ("MANUALLY_REVIEW", "AUTOMATICALLY_APPROVE", "REQUEST_RETURN", *GROUP_ACTIONS)
REJECTION_CATEGORIES = (
    "TOO_QUICKLY",
    "TOO_SLOWLY",
    "FAILED_INSTRUCTIONS",
    "INCOMP_LONGITUDINAL",
    "FAILED_CHECK",
    "LOW_EFFORT",
    "MALINGERING",
    "NO_CODE",
    "BAD_CODE",
    "NO_DATA",
    "UNSUPP_DEVICE",
    "OTHER",
)


def is_id(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{24}", value))


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def is_text_or_null(value: Any) -> bool:
    return value is None or isinstance(value, str)


def is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def is_count(value: Any) -> bool:
    return is_positive(value) and value == int(value)


def is_limit(value: Any) -> bool:
    return value in (None, -1) or is_count(value)


def is_object(value: Any) -> bool:
    return isinstance(value, dict)


def one_of(*choices: object) -> Check:
    return lambda value: value in choices


def list_of(is_valid: Check, at_least: int = 0) -> Check:
    return lambda value: (
        isinstance(value, list) and len(value) >= at_least and all(map(is_valid, value))
    )


REQUIRED_IN_A_STUDY: Checks = {
    "name": is_text,
    "description": is_text,
    "external_study_url": lambda url: is_text(url) and re.fullmatch(r"https?://\S+", url),
    "prolific_id_option": one_of("question", "url_parameters", "not_required"),
    "total_available_places": is_count,
    "estimated_completion_time": is_positive,
    "reward": is_count,
    "completion_codes": list_of(is_object, at_least=1),
}
OPTIONAL_IN_A_STUDY: Checks = {
    "internal_name": is_text_or_null,
    "metadata": is_text_or_null,
    "project": is_id,
    "maximum_allowed_time": is_positive,
    "device_compatibility": list_of(one_of("desktop", "tablet", "mobile")),
    "peripheral_requirements": list_of(one_of("audio", "camera", "download", "microphone")),
    "filters": lambda filters: filters is None or list_of(is_object)(filters),
    "submissions_config": is_object,
    "study_labels": list_of(is_text),
    "content_warnings": list_of(one_of("sensitive", "explicit")),
    "content_warning_details": is_text_or_null,
    "naivety_distribution_rate": lambda rate: rate in (None, 0) or is_positive(rate),
}


def invalid(field: str, problem: str) -> Refusal:
    return Refusal({field: [problem]})


def check_fields(document: Json, required: Checks, optional: Checks | None = None) -> None:
    """Unknown fields are refused too, since a misspelt one would silently do nothing."""
    known = {**required, **(optional or {})}
    problems = {name: ["This field is required."] for name in required if name not in document}
    for name, value in document.items():
        if name not in known:
            problems[name] = ["Unknown field."]
        elif not known[name](value):
            problems[name] = [f"{value!r} is not valid."]
    if problems:
        raise Refusal(problems)


def check_study(
    fields: Json, *, project_id: str, currency: str, group_ids: Collection[str]
) -> None:
    check_fields(fields, REQUIRED_IN_A_STUDY, OPTIONAL_IN_A_STUDY)
    if fields.get("project", project_id) != project_id:
        raise invalid("project", "No such project.")

    minutes = fields["estimated_completion_time"]
    shortest_limit = 2 + 2 * minutes + 2 * math.sqrt(minutes)
    if fields.get("maximum_allowed_time", math.inf) < shortest_limit:
        raise invalid("maximum_allowed_time", f"Must be at least {shortest_limit:.2f} minutes.")
    if fields["reward"] * 60 < LEAST_CENTS_AN_HOUR[currency] * minutes:
        raise invalid("reward", "Below the minimum hourly reward.")

    limits = {"max_submissions_per_participant": is_limit, "max_concurrent_submissions": is_limit}
    automatic = {"auto_rejection_categories": list_of(one_of("EXCEPTIONALLY_FAST"))}
    check_fields(fields.get("submissions_config", {}), {}, limits | automatic)
    _check_codes(fields["completion_codes"], group_ids)
    # Prolific would strip or escape it, and so show something other than what was meant.
    if tags := set(re.findall(r"</?(\w+)", fields["description"])) - DESCRIPTION_TAGS:
        raise invalid("description", f"Unsupported tags: {sorted(tags)}")


def _check_codes(codes: list[Json], group_ids: Collection[str]) -> None:
    for code in codes:
        required = {"code": is_text, "code_type": is_text, "actions": list_of(is_object)}
        check_fields(code, required, {"actor": one_of("participant", "researcher")})
        for action in code["actions"]:
            required = {"action": one_of(*CODE_ACTIONS)}
            if action.get("action") in GROUP_ACTIONS:
                required["participant_group"] = one_of(*group_ids)
            if action.get("action") == "REQUEST_RETURN":
                required["return_reason"] = is_text
            check_fields(action, required)
        actions = {action["action"] for action in code["actions"]}
        if {"MANUALLY_REVIEW", "AUTOMATICALLY_APPROVE"} <= actions:
            raise invalid("completion_codes", "A code cannot both approve and await review.")
    if len({code["code"] for code in codes}) < len(codes):
        raise invalid("completion_codes", "Codes must be unique within a study.")


def check_rejection(document: Json) -> None:
    required = {
        "action": is_text,
        "message": lambda message: is_text(message) and len(message) >= 100,
        "rejection_category": one_of(*REJECTION_CATEGORIES),
    }
    check_fields(document, required)
