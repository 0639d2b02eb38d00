"""A backup is a ZIP archive that needs no particular database or storage.

manifest.json          the format, each app's migration, and the count of each table's rows
rows/<app.model>.jsonl the column names, then a list of values for each row
files/<name>           everything in storage
"""

from django.apps.registry import Apps
from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils.crypto import salted_hmac

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
APPS = settings.APPS_WITH_TABLES


def rows_name(label: str) -> str:
    return f"rows/{label}.jsonl"


def key_mark() -> str:
    """Tells whether two sites have the same secret key, and nothing about it."""
    return salted_hmac("impasto.backup", "", algorithm="sha256").hexdigest()[:8]


def schema_at(migrations: dict[str, str]) -> Apps:
    """The models as they were after those migrations of our apps."""
    loader = MigrationLoader(None)
    others = [leaf for leaf in loader.graph.leaf_nodes() if leaf[0] not in APPS]
    return loader.project_state([*migrations.items(), *others]).apps
