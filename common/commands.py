"""What every `impasto` command shares: migration, progress, --json and one-line errors."""

import json
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from re import fullmatch
from typing import Any, NoReturn

from django.core import management
from django.db import OperationalError

from common.errors import GPU_IS_FULL, Refusal, first_line, is_out_of_gpu_memory
from common.migrating import migrate_if_needed
from common.outages import is_outage
from common.progress import PhasedProgress, Progress

INTERRUPTED = 130


@dataclass(frozen=True)
class Outcome:
    data: dict[str, Any]
    text: str
    failed: bool = False


def count(text: str) -> int:
    if not fullmatch(r"[0-9]{1,7}", text):
        raise ArgumentTypeError("give a whole number under ten million")
    return int(text)


class BaseCommand(management.BaseCommand):
    needs_database = True
    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def run(self, *args: Any, **options: Any) -> Outcome | None:
        raise NotImplementedError

    def create_parser(
        self, prog_name: str, subcommand: str, **kwargs: Any
    ) -> management.CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print one JSON object")

        def one_line_error(message: str) -> NoReturn:
            self.as_json = "--json" in sys.argv
            self.stop(f"{parser.prog}: {message}. See `{parser.prog} --help`.", status=2)

        parser.error = one_line_error  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        self.as_json = options["json"]
        try:
            if self.needs_database:
                migrate_if_needed()
            outcome = self.run(**options)
        except (Refusal, OSError) as error:
            self.stop(str(error), status=1)
        except OperationalError as error:
            self.stop(f"The database failed ({first_line(error)}). Run `impasto doctor`.", status=1)
        except MemoryError:
            self.stop("This machine ran out of memory. Split the file, or free some.", status=1)
        except Exception as error:
            if is_out_of_gpu_memory(error):
                self.stop(GPU_IS_FULL, status=1)
            if not is_outage(error):
                raise
            self.stop(f"{first_line(error)}. That may pass: run the command again.", status=1)
        except KeyboardInterrupt:
            self.stop(
                "Stopped. Finished work is kept; run the command again to go on.", INTERRUPTED
            )
        if outcome:
            self.report(outcome)
            if outcome.failed:
                sys.exit(1)

    def report(self, outcome: Outcome) -> None:
        self.stdout.write(json.dumps(outcome.data, default=float) if self.as_json else outcome.text)
        self.stdout.flush()

    def stop(self, message: str, status: int) -> NoReturn:
        if self.as_json:
            self.stdout.write(json.dumps({"error": message}))
        self.stderr.write(message)
        sys.exit(status)

    def is_agreed(self, preview: str, question: str) -> bool:
        return self.reply_to(f"{preview}\n{question} [y/N]").lower() in ("y", "yes")

    def reply_to(self, question: str) -> str:
        self.stderr.write(f"{question} ", style_func=str, ending="")
        self.stderr.flush()
        return sys.stdin.readline().strip()

    @contextmanager
    def progress(self, title: str) -> Iterator[Progress]:
        with self.phases() as show:
            yield partial(show, title)

    @contextmanager
    def phases(self) -> Iterator[PhasedProgress]:
        """A bar for each phase."""
        import rich.progress
        from rich.console import Console

        bar = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}"),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
        )
        tasks: dict[str, rich.progress.TaskID] = {}

        def show(phase: str, done: int, total: int) -> None:
            # Started late, so that a refusal up front is the only line printed.
            bar.start()
            if phase not in tasks:
                tasks[phase] = bar.add_task(phase)
            bar.update(tasks[phase], completed=done, total=total)

        try:
            yield show
        finally:
            if bar.live.is_started:
                bar.stop()
