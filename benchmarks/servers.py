"""PostgreSQL, Redis and an S3 stand-in of one's own, on loopback. Each is a context manager."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
import psutil
import psycopg2

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 180
BUCKET = "impasto"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(what: str, check: Callable[[], object], seconds: float = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}")
        time.sleep(0.2)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Postgres:
    """With its default durability, and a count of the statements that it runs."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"postgres://postgres@{LOOPBACK}:{self.port}/postgres"

    def run(self, program: str, *arguments: str) -> None:
        # Debian keeps these off the path, and they refuse to run as root.
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        command = [debian[-1] if debian else program, "--pgdata", self.folder, *arguments]
        user = "postgres" if os.geteuid() == 0 else None
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = (
            f"-p {self.port} -h {LOOPBACK} -k '' -c shared_preload_libraries=pg_stat_statements"
        )
        self.run("pg_ctl", "start", "--wait", "--log", "log", "--options", options)

    def crash(self) -> None:
        self.run("pg_ctl", "stop", "--mode", "immediate")

    def sql(self, statement: str) -> Any:
        with closing(psycopg2.connect(self.url)) as connection:
            connection.autocommit = True
            (cursor := connection.cursor()).execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def take_statement_counts(self) -> tuple[int, int]:
        """Reads and writes since the last call: those sent, and those with its own key checks.

        BEGIN, SAVEPOINT, SET and the like are neither.
        """
        every = (
            "SELECT sum(calls) FROM pg_stat_statements "
            "WHERE query !~ 'pg_stat_statements|set_config' "
            r"AND query ~* '^[\s(]*(select|insert|update|delete|with|prepare \w+ as)'"
        )
        sent, with_checks = self.sql(f"{every} AND query !~ 'FOR KEY SHARE OF x'"), self.sql(every)
        self.sql("SELECT pg_stat_statements_reset()")
        return int(sent or 0), int(with_checks or 0)


@contextmanager
def postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server = Postgres(Path(folder))
        server.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        server.start()
        try:
            server.sql("CREATE EXTENSION pg_stat_statements")
            yield server
        finally:
            server.crash()


@contextmanager
def redis() -> Iterator[str]:
    """Its address."""
    port = free_port()
    with _serving(["redis-server", "--bind", LOOPBACK, "--port", str(port), "--save", ""], port):
        yield f"redis://{LOOPBACK}:{port}/0"


@contextmanager
def bucket() -> Iterator[dict[str, str]]:
    """The environment in which Impasto keeps its files there."""
    port = free_port()
    endpoint, key = f"http://{LOOPBACK}:{port}", "stand-in"
    with _serving([sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", str(port)], port):
        keys = {"aws_access_key_id": key, "aws_secret_access_key": key}
        client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
        client.create_bucket(Bucket=BUCKET)
        yield {name.upper(): value for name, value in keys.items()} | {
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": endpoint,
            "IMPASTO_S3_BUCKET": f"{BUCKET}/site",
            "IMPASTO_SECRET_KEY": "for a scratch site, and long enough for Django's check",
        }


def kill_with_children(pid: int) -> None:
    parent = psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def _serving(command: list[str], port: int) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(command[0], lambda: is_listening(port))
            yield
        finally:
            server.kill()
