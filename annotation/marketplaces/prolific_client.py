"""Calls to Prolific's API, with its failures put in our terms."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import httpx2

from annotation.marketplaces.base import (
    TIMEOUT_SECONDS,
    NotFound,
    Refused,
    Throttled,
    Unanswered,
    retrying,
    setting,
    without_secrets,
)

TOKEN_SETTING = "IMPASTO_PROLIFIC_TOKEN"
LIVE = "https://api.prolific.com"
PAGE_SIZE = 100


def endpoint() -> str:
    return setting("IMPASTO_PROLIFIC_ENDPOINT").rstrip("/") or LIVE


def call_once(method: str, path: str, body: Any = None, **query: str | int) -> Any:
    token = setting(TOKEN_SETTING)
    # The HTTP library's own complaint would quote the header.
    if not (token.isascii() and token.isprintable()):
        raise Refused(f"{TOKEN_SETTING} has a character that no token has. Copy it again.")
    try:
        reply = _client().request(
            method,
            f"{endpoint()}/api/v1/{path}/",
            params=query,
            json=body,
            headers={"Authorization": f"Token {token}"},
        )
        if reply.is_success:
            return reply.json() if reply.content else None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        text = without_secrets(f"No answer from Prolific: {error}", [TOKEN_SETTING])
        raise Unanswered(text) from None
    kinds = {404: NotFound, 429: Throttled}
    kind = kinds.get(reply.status_code, Refused) if reply.is_client_error else Unanswered
    raise kind(without_secrets(f"Prolific said: {_complaint(reply)}", [TOKEN_SETTING]))


call = retrying(call_once)


def each(path: str, **query: str) -> Iterator[dict[str, Any]]:
    """Every item of a paged list. A page past the last is an error, so none is asked for."""
    for number in count(1):
        page = call("GET", path, None, page=number, page_size=PAGE_SIZE, **query)
        yield from page["results"]
        if not page.get("_links", {}).get("next", {}).get("href"):
            return


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=TIMEOUT_SECONDS)


def _complaint(reply: httpx2.Response) -> str:
    try:
        body = reply.json()
        return str(body.get("error", body)["detail"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{reply.status_code} {reply.reason_phrase}"
