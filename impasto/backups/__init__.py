"""A backup is a ZIP archive that needs no particular database or storage.

manifest.json          the format, each app's migration, and the count of each table's rows
rows/<app.model>.jsonl the column names, then a list of values for each row
files/<name>           everything in storage
"""

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
APPS = ("jobs", "datasets", "annotation", "ml", "curation")


def rows_name(label: str) -> str:
    return f"rows/{label}.jsonl"
