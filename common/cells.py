"""Keeps a spreadsheet from running a CSV cell as a formula, in a way that can be undone exactly."""

import re

# With any apostrophes of the text's own, which get one more so that ours can be told from them.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
SIGNED_NUMBER = re.compile(r"[+-]([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")


def escape_cell(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not SIGNED_NUMBER.fullmatch(text) else text


def unescape_cell(cell: str) -> str:
    """An apostrophe that guards no formula, as in 's-Hertogenbosch, is the text's own."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
