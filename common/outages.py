"""Tells a passing failure of the database, the disk, the bucket or the GPU from a fault."""

import sys

from django.db import InterfaceError, OperationalError

from common.errors import is_out_of_disk, is_out_of_gpu_memory

BUSY_OR_DOWN = (429, 500, 502, 503, 504)


def is_outage(error: BaseException) -> bool:
    """Whether trying later may work."""
    return (
        isinstance(error, OperationalError | InterfaceError)
        or is_out_of_disk(error)
        or _is_bucket_out(error)
        or is_out_of_gpu_memory(error)
    )


def _is_bucket_out(error: BaseException) -> bool:
    # It is slow to import, and if nobody has, the error is not its own.
    if (boto := sys.modules.get("botocore.exceptions")) is None:
        return False
    if isinstance(error, boto.ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in BUSY_OR_DOWN
    # How boto3's transfers give up on a download that keeps breaking off.
    if last_try := getattr(error, "last_exception", None):
        return is_outage(last_try)
    lost = boto.ConnectionError | boto.HTTPClientError | boto.IncompleteReadError
    return isinstance(error, lost)
