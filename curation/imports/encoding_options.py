"""The options by which a command that imports is told of encodings."""

from argparse import ArgumentParser
from typing import Any

from common.text_files import text_encoding


def add_encoding_options(parser: ArgumentParser) -> None:
    for flag, of in ("--encoding", "a CSV or TSV file"), ("--zip-encoding", "names in a ZIP"):
        parser.add_argument(
            flag, metavar="NAME", type=text_encoding, help=f"of {of}; default: UTF-8"
        )


def encodings_in(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] or "" for name in ("encoding", "zip_encoding")}
