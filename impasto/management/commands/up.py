import signal
from argparse import ArgumentParser
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings

from common.commands import BaseCommand, Outcome
from common.errors import Refusal
from curation.common import addresses, sign_in
from curation.imports.encoding_options import add_encoding_options, encodings_in
from datasets.projects import lifecycle
from impasto.processes import supervisor
from jobs import sweeping


class Command(BaseCommand):
    help = "Serve the site and do its background work, after importing SOURCE if given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="?", metavar="SOURCE", help="as for ingest")
        parser.add_argument("--port", type=int, help="default: 8000, or the next free one")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        add_encoding_options(parser)

    def run(self, *, source: str | None, host: str, port: int | None, **options: Any) -> None:
        if host not in ("127.0.0.1", "localhost") and not settings.IMPASTO_URL:
            raise Refusal(
                "With --host, set IMPASTO_URL to the address that people will open, "
                f"like http://lab-pc.example.org:{port or addresses.DEFAULT_PORT}."
            )
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, signal.default_int_handler)

        first = addresses.DEFAULT_PORT if port is None else port
        # A public address names its port, so then no other will do.
        ports = range(first, first + (20 if port is None and not settings.IMPASTO_URL else 1))
        with supervisor.sole_supervisor(), supervisor.listen(host, ports) as listener:
            addresses.remember_port(listener.getsockname()[1])
            landing = self.import_source(source, encodings_in(options)) if source else "/"
            if not settings.REDIS_URL:
                sweeping.requeue_interrupted_jobs()
            with suppress(KeyboardInterrupt), supervisor.running_site(listener) as site:
                site.wait_until_healthy()
                link = sign_in.make_link(lifecycle.operator(), landing=landing)
                text = f"Impasto is running (Ctrl-C stops it). Sign in, once, at:\n\n  {link}\n"
                self.report(Outcome({"url": addresses.site_url(), "sign_in": link}, text))
                site.supervise()

    def import_source(self, source: str, encodings: dict[str, Any]) -> str:
        """Returns the project's address."""
        # Only now, since this process keeps the importers' memory for as long as it runs.
        from curation.imports.at_start import import_at_start

        project, text = import_at_start(source, encodings, partial(self.progress, "Importing"))
        self.stderr.write(text, style_func=str)
        return project.get_absolute_url()
