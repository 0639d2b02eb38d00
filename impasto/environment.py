"""Reads the environment for the settings, and refuses what is malformed."""

import errno
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

SQLITE_FILE = "impasto.sqlite3"


def prepare_home() -> Path:
    chosen = os.environ.get("IMPASTO_HOME") or platformdirs.user_data_dir("impasto")
    home = Path(chosen).expanduser().resolve()
    with _keeping_data_in(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "broker").mkdir(exist_ok=True)
        for path in (home, home / "broker", home / "files", home / SQLITE_FILE):
            if path.exists() and not os.access(path, os.W_OK):
                raise OSError(errno.EROFS, f"{path.name} is read-only")
    return home


@contextmanager
def _keeping_data_in(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep data in {home} ({error.strerror}). Set IMPASTO_HOME to a writable folder."
        ) from error


def secret_key(home: Path) -> str:
    if given := os.environ.get("IMPASTO_SECRET_KEY"):
        return given
    if os.environ.get("IMPASTO_S3_BUCKET"):
        raise ImproperlyConfigured(
            "With IMPASTO_S3_BUCKET, set IMPASTO_SECRET_KEY to the same value on every machine. "
            "`openssl rand -base64 48` makes one."
        )
    file = home / "secret-key"
    with _keeping_data_in(home), FileLock(home / "secret-key.lock"):
        file.touch(mode=0o600)
        if not file.read_text():
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()


def database(home: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "impasto.sqlite",
            "NAME": home / SQLITE_FILE,
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Writers queue for the lock at BEGIN, where the timeout applies.
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    if urlsplit(url).scheme not in ("postgres", "postgresql"):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME. Unset it for SQLite."
        )
    # `web.outages` does the work of Django's health check, with no statement.
    parsed = dict(dj_database_url.parse(url, conn_max_age=300))
    # In a large project, compiling a page's query takes PostgreSQL longer than running it.
    usual = {"connect_timeout": 10, "options": "-c jit=off"}
    return parsed | {"OPTIONS": usual | cast(dict[str, Any], parsed.get("OPTIONS", {}))}


def storage() -> dict[str, Any]:
    """Names come from content hashes, so a second write finishes an interrupted first."""
    address = os.environ.get("IMPASTO_S3_BUCKET", "").removeprefix("s3://")
    bucket, _, prefix = address.partition("/")
    if not bucket:
        return {
            "BACKEND": "datasets.storage.local.LocalStorage",
            "OPTIONS": {"allow_overwrite": True},
        }
    options = {"bucket_name": bucket, "location": prefix.strip("/"), "max_memory_size": 2**23}
    return {"BACKEND": "datasets.storage.s3.BucketStorage", "OPTIONS": options}


def redis_url() -> str:
    url = os.environ.get("REDIS_URL", "")
    parts = urlsplit(url)
    if url and parts.scheme not in ("redis", "rediss"):
        raise ImproperlyConfigured(
            "REDIS_URL must look like redis://HOST:6379/0. Unset it for the file broker."
        )
    if parts.scheme != "rediss":
        return url
    # Kombu checks no certificate unless told to, nor if it cannot read what it is told. Options
    # in the address replace those of Celery's settings, so this is the place for them.
    options = {"ssl_check_hostname": "true"} | dict(parse_qsl(parts.query))
    is_waived = options.get("ssl_cert_reqs") in ("none", "CERT_NONE")
    options["ssl_cert_reqs"] = "none" if is_waived else "required"
    return parts._replace(query=urlencode(options)).geturl()


def public_url() -> str:
    url = os.environ.get("IMPASTO_URL", "").rstrip("/")
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
        raise ImproperlyConfigured(
            "IMPASTO_URL must be an address with no path, like https://study.example.org."
        )
    return url


def host_and_port(name: str) -> str:
    address = os.environ.get(name, "")
    if address and not re.fullmatch(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):[0-9]{1,5}", address):
        raise ImproperlyConfigured(f"{name} must be a host and a port, like models:8001.")
    return address


def number(name: str, *, default: float) -> float:
    try:
        return float(os.environ.get(name) or default)
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be a number.") from None


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each) for each in os.environ.get(name, "").replace(",", " ").split()]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must list networks, like 10.1.0.0/16,127.0.0.1."
        ) from None
