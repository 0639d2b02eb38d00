"""A user's text and JSON files. `name` is what the user calls one, if not its name on disk."""

import json
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from common.errors import Refusal

# The parser's own limit.
MAX_JSON_DEPTH = 200


class WrongEncoding(Refusal):
    """An encoding is never guessed, since a wrong guess reads without an error."""

    def __init__(self, message: str, option: str = "encoding") -> None:
        super().__init__(message)
        # What would name it: "encoding" for a table, or "zip_encoding".
        self.option = option


def text_encoding(name: str) -> str:
    """As an argument's type."""
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(error) from None
    return name


def check_size(path: Path, max_bytes: int, name: str) -> None:
    if not path.is_file():
        raise Refusal(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > max_bytes:
        raise Refusal(f"{name} is over the limit of {max_bytes // 2**20:,} MB. Split it.")


def read_text(path: Path, *, max_bytes: int, name: str = "") -> str:
    """For the formats that are Unicode by their standards, such as JSON and TOML."""
    name = name or path.name
    try:
        return decode(path, max_bytes=max_bytes, name=name)
    except UnicodeError:
        raise Refusal(f"{name} is not text in UTF-8. Save it as UTF-8.") from None


def decode(path: Path, *, max_bytes: int, name: str, encoding: str = "") -> str:
    """With no `encoding`, UTF-8 or UTF-16. Raises UnicodeError."""
    check_size(path, max_bytes, name)
    if not (content := path.read_bytes()):
        raise Refusal(f"{name} is empty.")
    text = content.decode(encoding or json.detect_encoding(content))
    if "\0" in text:
        raise UnicodeError("No text holds a NUL.")
    return text.removeprefix("\ufeff")


def parse_json(text: str | bytes, name: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise Refusal(f"{name} is nested more than {MAX_JSON_DEPTH} levels deep.") from None
        advice = " Name JSON Lines .jsonl." if "trailing characters" in str(error) else ""
        raise Refusal(f"{name} is not valid JSON: {error}.{advice}") from None
