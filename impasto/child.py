"""One child process of `impasto up`: `web SOCKET_FD`, `worker QUEUE` or `beat`."""

import os
import socket
import sys
import threading
import warnings

WEB_THREADS = 8


def main(role: str, argument: str = "") -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if role == "web":
        serve(socket.socket(fileno=int(argument)))
    elif role == "worker":
        # Or torch's threads spin, and two models at once each run many times slower.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        if argument == "train":
            # It takes every core for many minutes, and people are waiting for the other queues.
            os.nice(15)
        celery(
            "worker",
            f"--queues={argument}",
            f"--hostname={argument}@%h",
            "--pool=solo",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        )
    else:
        celery("beat")


def exit_with_parent() -> None:
    """The parent holds our standard input open, so its end reaches us even after kill -9.

    Stopping dead is safe: all work owed is in the database.
    """
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def serve(listener: socket.socket) -> None:
    import waitress

    from datasets.pixels import MAX_FILE_BYTES
    from impasto.wsgi import application

    waitress.serve(
        application,
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=MAX_FILE_BYTES + 2**20,
    )


def celery(*arguments: str) -> None:
    from celery.exceptions import SecurityWarning

    from impasto.celery import app

    # Celery's warning about root is about pickled messages; ours are JSON, in a private folder.
    warnings.simplefilter("ignore", SecurityWarning)
    app.start(["--quiet", *arguments, "--loglevel=WARNING"])


if __name__ == "__main__":
    main(*sys.argv[1:])
