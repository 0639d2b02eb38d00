"""Tells a passing failure of the database, the disk or the bucket from a fault."""

import errno
import sys

from django.db import InterfaceError, OperationalError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_outage(error: BaseException) -> bool:
    """Whether trying later may work."""
    # It is slow to import, and if nobody has, the error is not its own.
    boto = sys.modules.get("botocore.exceptions")
    return (
        isinstance(error, OperationalError | InterfaceError)
        or (isinstance(error, OSError) and error.errno in NO_ROOM)
        # How tempfile says that there is no room, if that is so at its first use.
        or (isinstance(error, FileNotFoundError) and "No usable temporary" in str(error))
        or (boto is not None and isinstance(error, boto.ConnectionError | boto.HTTPClientError))
    )
