"""The `impasto` command: Django's management commands, with a help page of our own."""

import ast
import gc
import json
import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import cast

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands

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
    try:
        if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            print(overview())
        elif sys.argv[1:] == ["--version"]:
            print(__version__)
        else:
            execute_from_command_line(["impasto", *sys.argv[1:]])
    finally:
        # Or Python spends a tenth of a second collecting the modules' garbage as it exits.
        gc.freeze()


def overview() -> str:
    commands = [
        f"  {name:10} {help_of(app, name)}"
        for name, app in sorted(get_commands().items())
        if app in ("impasto", *settings.APPS_WITH_TABLES)
    ]
    return "\n".join(["usage: impasto COMMAND [--help]", "", *commands])


def help_of(app: str, name: str) -> str:
    """Read from the command's source: importing every command would import the whole site."""
    source = Path(apps.get_app_config(app).path, "management", "commands", f"{name}.py")
    for node in ast.walk(ast.parse(source.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name("help")], value=ast.Constant(str(text))):
                return text
    raise ValueError(f"The `help` of {source} must be a plain string.")
