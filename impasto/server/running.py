"""Runs uvicorn, in one process or several. No call returns."""

import resource
import socket
import sys
from contextlib import suppress
from importlib import import_module

import uvicorn
from django.conf import settings
from uvicorn.supervisors import Multiprocess

from impasto.server.connections import QUIET_SECONDS, Connection

BACKLOG = 4096
OPEN_FILES = 65_536
STALLED_SECONDS = 600
STOPPING_SECONDS = 8
# A page that keeps Python busy then delays each step of other requests by this much, not by 5 ms.
SWITCH_SECONDS = 0.001


def serve(listener: socket.socket, *, processes: int = 1) -> None:
    """Of several processes, any that dies is started again."""
    _allow_many_connections()
    # The accepted sockets inherit it. Only Linux has it.
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        listener.setsockopt(socket.IPPROTO_TCP, option, STALLED_SECONDS * 1000)
    config = uvicorn.Config(
        f"{__name__}:load_application",
        factory=True,
        workers=processes,
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="off",
        backlog=BACKLOG,
        timeout_keep_alive=QUIET_SECONDS,
        timeout_graceful_shutdown=STOPPING_SECONDS,
        timeout_worker_healthcheck=60,
        log_config=None,
        # It would hold workers' tokens.
        access_log=False,
        # `web.proxy` decides whom to believe.
        proxy_headers=False,
        server_header=False,
    )
    with suppress(KeyboardInterrupt):
        if processes == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


def load_application() -> object:
    from impasto.wsgi import application  # isort: skip  It sets Django up.
    from impasto.server.application import Application

    # Now, and not while the first visitor waits.
    import_module(settings.ROOT_URLCONF)
    sys.setswitchinterval(SWITCH_SECONDS)
    return Application(application)


def _allow_many_connections() -> None:
    """A shell allows 256 or 1,024 open files, and each worker's browser keeps six connections."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(most, OPEN_FILES)
    # macOS may have a lower limit that it does not state.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
