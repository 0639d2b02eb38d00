"""gunicorn's settings. Its own messages go through our logging."""

from typing import Any

from gunicorn.glogging import Logger

from impasto.settings import LOGGING


class WithoutAccessLog(Logger):  # type: ignore[misc]
    def access(self, *arguments: Any) -> None:
        """It would hold workers' tokens."""


logger_class = WithoutAccessLog
logconfig_dict = LOGGING | {"loggers": {"gunicorn.error": {"level": "INFO"}}}
# Longer than a proxy keeps an idle connection, so that it never sends into a closing one.
keepalive = 130
# A filter in the explorer can be long.
limit_request_line = 8190
control_socket_disable = True
