"""The `impasto` command: Django's management commands, with a help page of our own."""

import json
import os
import sys
from io import TextIOWrapper
from typing import cast

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from impasto import __version__


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "impasto.settings"
    # A file name that the terminal cannot show must not end a finished import in a traceback.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        sys.exit(str(error))
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    elif sys.argv[1:] == ["--version"]:
        print(__version__)
    else:
        execute_from_command_line(["impasto", *sys.argv[1:]])


def overview() -> str:
    commands = [
        f"  {name:10} {load_command_class(app, name).help}"
        for name, app in sorted(get_commands().items())
        if app in ("impasto", *settings.APPS_WITH_TABLES)
    ]
    return "\n".join(["usage: impasto COMMAND [--help]", "", *commands])
