"""Runs a command in the test's own process and database."""

import io
import json

from django.core.management import call_command


def impasto(*arguments):
    out = io.StringIO()
    try:
        call_command(*map(str, arguments), "--json", stdout=out, stderr=io.StringIO())
    except SystemExit:
        assert "error" in out.getvalue()
    return json.loads(out.getvalue())
