"""The service's side of `common.model_service`. It has no database and keeps nothing on disk."""

import logging
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core import signing

from common.errors import GPU_IS_FULL, first_line, is_out_of_gpu_memory
from common.model_service import CALL_SALT, REPLY_SALT, Unavailable
from ml.service.outlining import Outlining
from ml.service.querying import Querying

logger = logging.getLogger(__name__)

# Most are only waiting. `Outlining` bounds how many compute.
THREADS = 32


def make_application(outlining: Outlining | None = None) -> WSGIApplication:
    outlining, querying = outlining or Outlining(), Querying()
    handlers: dict[str, Callable[..., Any]] = {
        "describe": outlining.describe,
        "encode_ahead": outlining.encode_ahead,
        "outline": outlining.outline,
        "embed_words": querying.embed_words,
        "embed_box": querying.embed_box,
        "warm_up_search": querying.warm_up,
        "is_search_loading": querying.is_loading,
    }

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            signed = environ["wsgi.input"].read().decode("latin-1")
            name, arguments = signing.loads(signed, salt=CALL_SALT)
        except signing.BadSignature:
            start_response("403 Forbidden", [("Content-Type", "text/plain")])
            return [b"Only the site may call this."]
        reply = _reply(lambda: handlers[name](**arguments))
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [signing.dumps(reply, salt=REPLY_SALT).encode()]

    return application


def _reply(handle: Callable[[], Any]) -> dict[str, Any]:
    try:
        return {"result": handle()}
    except Unavailable as refusal:
        return _refusing(refusal)
    # Whatever went wrong, the page must go on without its outline.
    except Exception as error:
        logger.exception("A call failed")
        cause = GPU_IS_FULL if is_out_of_gpu_memory(error) else first_line(error)
        return _refusing(Unavailable(f"The model service failed: {cause}"))


def _refusing(refusal: Unavailable) -> dict[str, Any]:
    return {"refusal": str(refusal), "kind": type(refusal).__name__}
