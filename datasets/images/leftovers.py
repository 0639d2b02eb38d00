"""Deletes stored files once their rows have gone. What is owed is read from the database.

Projects share an image's files, and an import stores them before it adds its row. So deleting and
adding take turns under one lock, and an import stores again whatever may have gone meanwhile.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import QuerySet

from common.progress import Progress, no_progress
from datasets.images.files import derivative_name, forget_cached, original_name
from datasets.models import Image, Leftover

# On SQLite every writer waits for these.
PER_TRANSACTION = 25
# Any number that nothing else in the database locks.
ADVISORY_LOCK = 0x1A9A571


def leave(*, hashes: Iterable[str] = (), names: Iterable[str] = ()) -> None:
    """Call it in the transaction that deletes their rows."""
    Leftover.objects.bulk_create(
        [*(Leftover(sha256=sha256) for sha256 in hashes), *(Leftover(name=name) for name in names)]
    )


def owed() -> QuerySet[Leftover]:
    return Leftover.objects.filter(is_cleared=False)


def clear(progress: Progress = no_progress) -> None:
    done, total = 0, owed().count()
    while cleared := _clear_a_few():
        done += cleared
        progress(min(done, total), total)


class Watch:
    """Make one before trusting or storing any image's files."""

    def __init__(self) -> None:
        self.cleared_before = set(
            Leftover.objects.filter(is_cleared=True).values_list("id", flat=True)
        )

    def in_doubt(self, hashes: Collection[str]) -> set[str]:
        """Those whose files may have gone since. No more go until the transaction ends."""
        _lock(is_shared=True)
        left = Leftover.objects.filter(sha256__in=hashes).values_list("id", "sha256")
        doubted = {sha256 for pk, sha256 in left if pk not in self.cleared_before}
        return doubted - in_use(doubted)


def in_use(hashes: Collection[str]) -> set[str]:
    return set(Image.objects.filter(sha256__in=hashes).values_list("sha256", flat=True))


@transaction.atomic
def _clear_a_few() -> int:
    _lock(is_shared=False)
    batch = list(owed().order_by("id")[:PER_TRANSACTION])
    kept = in_use([leftover.sha256 for leftover in batch])
    for leftover in batch:
        if leftover.name:
            _delete(leftover.name)
        elif leftover.sha256 not in kept:
            _delete_image(leftover.sha256)
    cleared = Leftover.objects.filter(pk__in=[leftover.pk for leftover in batch])
    # An image's row stays, for the imports that are watching.
    cleared.filter(sha256="").delete()
    cleared.update(is_cleared=True)
    return len(batch)


def _delete_image(sha256: str) -> None:
    _delete(original_name(sha256))
    _delete(derivative_name(sha256, ""))
    forget_cached(sha256)


def _delete(name: str) -> None:
    if name.endswith("/"):
        with suppress(FileNotFoundError):
            folders, files = default_storage.listdir(name)
            for inner in [*files, *(f"{folder}/" for folder in folders)]:
                _delete(name + inner)
    default_storage.delete(name)


def _lock(*, is_shared: bool) -> None:
    """On SQLite, transactions take turns already."""
    if connection.vendor == "postgresql":
        function = "pg_advisory_xact_lock_shared" if is_shared else "pg_advisory_xact_lock"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [ADVISORY_LOCK])
