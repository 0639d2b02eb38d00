"""How Prolific reads a request, pages a list and words an error."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from benchmarks.stand_ins import prolific_rules as rules
from benchmarks.stand_ins.prolific_records import Study, Submission
from benchmarks.stand_ins.prolific_rules import Checks
from benchmarks.stand_ins.server import Json, Record, Refusal, Reply, Request, json_reply


def error_document(status: int, detail: Any) -> Json:
    title = HTTPStatus(status).phrase
    return {"status": status, "error_code": 140000 + status, "title": title, "detail": detail}


def find(records: Mapping[str, Record], record_id: str) -> Record:
    if record_id not in records:
        raise Refusal(f"Not found: {record_id}", status=404)
    return records[record_id]


def parse(request: Request) -> Json:
    if request.headers.get_content_type() != "application/json":
        raise Refusal("Send application/json.", status=415)
    try:
        document = json.loads(request.body)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise Refusal("The body is not a JSON object.")
    return document


def read(request: Request, required: Checks, optional: Checks | None = None) -> Json:
    document = parse(request)
    rules.check_fields(document, required, optional)
    return document


def whole_number(request: Request, name: str, default: int) -> int:
    text = request.query.get(name, str(default))
    if not re.fullmatch("[1-9][0-9]*", text):
        raise rules.invalid(name, "Must be a positive whole number.")
    return int(text)


def read_bonus(line: str, study: Study) -> tuple[Submission, int]:
    """The submission that a line of CSV names, and its bonus in cents."""
    payee, _, amount = line.partition(",")
    if not re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", amount) or not Decimal(amount):
        raise rules.invalid("csv_bonuses", f"{line!r} has no valid amount.")
    for submission in reversed(study.submissions):
        if payee in (submission.id, submission.participant_id):
            return submission, int(Decimal(amount) * 100)
    raise rules.invalid("csv_bonuses", f"{payee} did not take part in the study.")


def page(request: Request, oldest_first: list[Json], date_field: str) -> Reply:
    # Newest first unless asked: the order in which arrivals shift rows between pages.
    ordering = request.query.get("ordering", f"-{date_field}")
    if ordering.removeprefix("-") != date_field:
        raise rules.invalid("ordering", f"Order by {date_field}.")
    rows = oldest_first[::-1] if ordering.startswith("-") else oldest_first
    number, size = whole_number(request, "page", 1), whole_number(request, "page_size", 20)
    results = rows[(number - 1) * size : number * size]
    if number > 1 and not results:
        raise Refusal("There is no such page.", status=404)
    query = urlencode(request.query | {"page": number + 1})
    following = f"http://{request.headers['Host']}{request.path}?{query}"
    links = {"next": {"href": following if number * size < len(rows) else None}}
    return json_reply(200, {"results": results, "_links": links, "meta": {"count": len(rows)}})
