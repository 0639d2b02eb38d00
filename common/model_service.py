"""Calls to the model service, which holds the models that must answer while a person waits.

Calls and replies are signed with the site's secret key, so neither side believes a stranger.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import signing

from common import model_packages

CALL_SALT, REPLY_SALT = "impasto.model-service.call", "impasto.model-service.reply"
# So that a slow model never takes all the threads of a page's lane.
MOST_CALLS_AT_ONCE = 4
MOST_UNSENT_HINTS = 100
HINT_SECONDS = 2

_calls = threading.BoundedSemaphore(MOST_CALLS_AT_ONCE)
_unsent_hints = threading.BoundedSemaphore(MOST_UNSENT_HINTS)
_hinter = ThreadPoolExecutor(1, "hints")


class Unavailable(Exception):
    """The message is one line that says why."""


class Busy(Unavailable):
    """Asking again in a moment should work."""


class Loading(Busy):
    """It will, once a model's weights are in memory."""


REFUSALS = {kind.__name__: kind for kind in (Unavailable, Busy, Loading)}


def address_file() -> Path:
    """Where a service that `impasto up` started says which port it took."""
    return Path(settings.IMPASTO_HOME, "model-service")


def address() -> str:
    """HOST:PORT, or empty if no service was ever started."""
    with suppress(FileNotFoundError):
        return str(settings.IMPASTO_MODEL_SERVICE or address_file().read_text())
    return ""


def call(name: str, arguments: dict[str, Any], *, seconds: float) -> Any:
    """Raises Unavailable, at the latest after `seconds`."""
    if not _calls.acquire(blocking=False):
        raise Busy("The model service is busy.")
    try:
        return _exchange(name, arguments, seconds)
    finally:
        _calls.release()


def hint(name: str, arguments: dict[str, Any]) -> None:
    """A call that nobody waits for, and that may be lost."""

    def send() -> None:
        with suppress(Unavailable):
            _exchange(name, arguments, HINT_SECONDS)

    if _unsent_hints.acquire(blocking=False):
        _hinter.submit(send).add_done_callback(lambda _: _unsent_hints.release())


def _exchange(name: str, arguments: dict[str, Any], seconds: float) -> Any:
    if missing := model_packages.why_missing():
        raise Unavailable(missing)
    if not (host := address()):
        raise Unavailable("The model service is not running.")
    try:
        with closing(HTTPConnection(host, timeout=seconds)) as connection:
            connection.request("POST", "/", signing.dumps([name, arguments], salt=CALL_SALT))
            reply = signing.loads(
                connection.getresponse().read().decode("latin-1"), salt=REPLY_SALT
            )
    except TimeoutError as error:
        raise Unavailable("The model service did not answer in time.") from error
    except (OSError, HTTPException) as error:
        raise Unavailable("The model service is not running.") from error
    except signing.BadSignature as error:
        raise Unavailable("The model service has another IMPASTO_SECRET_KEY.") from error
    if "refusal" in reply:
        raise REFUSALS[reply["kind"]](reply["refusal"])
    return reply["result"]
