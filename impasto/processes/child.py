"""One child process of `impasto up`: `web FD`, `models FD`, or `worker[-on-call] QUEUE`."""

import os
import socket
import sys
import threading

from impasto.processes import roles


def main(role: str, argument: str) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if role == "web":
        from impasto.server.running import serve

        serve(socket.socket(fileno=int(argument)))
    elif role == "models":
        roles.serve_models(socket.socket(fileno=int(argument)))
    else:
        if role == "worker-on-call":
            roles.end_when_idle()
        roles.work([argument])


def exit_with_parent() -> None:
    """The parent holds our standard input open, so its end reaches us even after kill -9.

    Stopping dead is safe: all work owed is in the database.
    """
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
