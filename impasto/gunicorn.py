"""gunicorn's settings. Its own messages go through our logging."""

from impasto.settings import LOGGING

# Its access log would hold workers' tokens.
_loggers = {"gunicorn.error": {"level": "INFO"}, "gunicorn.access": {"level": "ERROR"}}
logconfig_dict = LOGGING | {"loggers": _loggers}
# Longer than a proxy keeps an idle connection, so that it never sends into a closing one.
keepalive = 130
# A filter in the explorer can be long.
limit_request_line = 8190
control_socket_disable = True
