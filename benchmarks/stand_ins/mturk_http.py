"""How MTurk reads a request, pages a list, words an error and frames a task."""

import json
import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from benchmarks.stand_ins.mturk_records import document
from benchmarks.stand_ins.mturk_rules import invalid, request_error
from benchmarks.stand_ins.server import (
    Json,
    Record,
    Refusal,
    Reply,
    Request,
    html_reply,
    json_reply,
)

CONTENT_TYPE = "application/x-amz-json-1.1"
SIGNATURE = re.compile(
    r"AWS4-HMAC-SHA256 Credential=[^/]+/\d{8}/us-east-1/mturk-requester/aws4_request, "
    r"SignedHeaders=\S+, Signature=[0-9a-f]{64}"
)


def require_signature(request: Request) -> None:
    """Only its form is checked, so any keys will do."""
    if not SIGNATURE.fullmatch(request.headers.get("Authorization", "")):
        raise Refusal("The request has no SigV4 signature for MTurk in us-east-1.", status=403)


def parse(request: Request) -> Json:
    try:
        return dict(json.loads(request.body))
    except ValueError:
        raise Refusal("The body is not JSON.") from None


def error(status: int, kind: str, message: str, code: str | None = None) -> Reply:
    body = document(Message=message, TurkErrorCode=code)
    return json_reply(status, {"__type": kind} | body, CONTENT_TYPE)


def missing(kind: str, record_id: str) -> Refusal:
    return request_error(f"{kind}DoesNotExist", f"{kind} {record_id} does not exist.")


def find(records: Mapping[str, Record], record_id: str, kind: str) -> Record:
    if record_id not in records:
        raise missing(kind, record_id)
    return records[record_id]


def page(asked: Json, name: str, rows: list[Any], show: Callable[[Any], Json] = dict) -> Json:
    """Every page with rows has a token, so the last page is always an empty one."""
    token = asked.get("NextToken", "0")
    if not token.isdecimal():
        raise invalid("NextToken is not one that was given out.")
    end = int(token) + asked.get("MaxResults", 10)
    shown = [show(row) for row in rows[int(token) : end]]
    following = str(end) if shown else None
    return document(NumResults=len(shown), NextToken=following, **{name: shown})


def frame(source: str) -> Reply:
    return html_reply(
        200,
        f'<iframe title="HIT" src="{escape(source)}"'
        ' sandbox="allow-scripts allow-forms allow-same-origin allow-popups"'
        ' style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>',
    )
