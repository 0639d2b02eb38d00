"""The options by which `aggregate` and `replay` are told how to read their tables."""

from argparse import ArgumentParser
from typing import Any

from annotation.vote_files.columns import HEADINGS, option_for
from annotation.vote_files.reading import Reading
from common.text_files import text_encoding


def add_reading_arguments(parser: ArgumentParser, *roles: str) -> None:
    for role in roles:
        is_item = role.endswith("item")
        parser.add_argument(
            option_for(role),
            metavar="HEADING",
            action="extend" if is_item else "store",
            nargs=1,
            help="default: the one that fits" + "; may be repeated" * is_item,
        )
    for flag, meaning in ("--missing", "stands for no label"), ("--label", "is a label, like NA"):
        parser.add_argument(
            flag, metavar="TEXT", action="append", default=[], help=f"a cell that {meaning}"
        )
    parser.add_argument(
        "--encoding", metavar="NAME", type=text_encoding, help="of CSV files; default: UTF-8"
    )


def reading_from(options: dict[str, Any]) -> Reading:
    columns = {role: chosen for role in HEADINGS if (chosen := options.get(f"{role}_column"))}
    return Reading(columns, options["missing"], options["label"], options["encoding"] or "")
