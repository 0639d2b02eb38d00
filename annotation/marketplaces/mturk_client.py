"""Calls to MTurk's API, with its failures put in our terms."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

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

KEY_SETTINGS = ("IMPASTO_MTURK_ACCESS_KEY_ID", "IMPASTO_MTURK_SECRET_ACCESS_KEY")
SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
PAGE_SIZE = 100


def endpoint() -> str:
    return setting("IMPASTO_MTURK_ENDPOINT").rstrip("/") or SANDBOX


def call_once(operation: str, **parameters: Any) -> dict[str, Any]:
    # boto3 is slow to import, and most sites never need it.
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        client = _client(endpoint(), *map(setting, KEY_SETTINGS))
        return dict(getattr(client, operation)(**parameters))
    except ClientError as error:
        detail = error.response["Error"]
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        is_gone = error.response.get("TurkErrorCode", "").lower().endswith("hitdoesnotexist")
        kind = Unanswered if status >= 500 else NotFound if is_gone else Refused
        is_throttled = status == 429 or "Throttling" in detail["Code"]
        text = without_secrets(f"MTurk said: {detail['Message'] or detail['Code']}", KEY_SETTINGS)
        raise (Throttled if is_throttled else kind)(text) from None
    except BotoCoreError as error:
        raise Unanswered(without_secrets(f"No answer from MTurk: {error}", KEY_SETTINGS)) from None
    except ValueError:
        raise Refused("IMPASTO_MTURK_ENDPOINT or one of the MTurk keys is malformed.") from None


call = retrying(call_once)


def each(operation: str, key: str, **parameters: Any) -> Iterator[dict[str, Any]]:
    """Every item of a paged list. Only a missing token ends it: a page may be empty."""
    while True:
        page = call(operation, MaxResults=PAGE_SIZE, **parameters)
        yield from page.get(key, [])
        if not page.get("NextToken"):
            return
        parameters["NextToken"] = page["NextToken"]


@lru_cache(maxsize=1)
def _client(endpoint_url: str, key_id: str, secret_key: str) -> Any:
    """With keys and a region given, boto3 looks for none: no instance role can be picked up."""
    import boto3
    from botocore.config import Config

    config = Config(
        # Left to itself, boto3 sends a bonus again after a 500.
        retries={"total_max_attempts": 1},
        connect_timeout=TIMEOUT_SECONDS,
        read_timeout=TIMEOUT_SECONDS,
        # The "auto" mode would ask the instance metadata service.
        defaults_mode="standard",
    )
    session = boto3.Session(key_id, secret_key, region_name="us-east-1")
    return session.client("mturk", endpoint_url=endpoint_url, config=config)
