"""A user's text and JSON files. `name` is what the user calls one, if not its name on disk."""

import re
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from jobs.errors import Refusal

WINDOWS = "windows-1252"
# How another alphabet, or damaged UTF-8, looks when it is read as Windows-1252.
GARBLED = re.compile(r"[À-ÿ]{4}|Ã[^\x00-\x7f]|â€|[\x81\x8d\x8f\x90\x9d]")
# The parser's own limit.
MAX_JSON_DEPTH = 200


def check_size(path: Path, max_bytes: int, name: str) -> None:
    if not path.is_file():
        raise Refusal(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > max_bytes:
        raise Refusal(f"{name} is over the limit of {max_bytes // 2**20:,} MB. Split it.")


def read_text(path: Path, *, max_bytes: int, name: str = "") -> str:
    return decode(path, max_bytes=max_bytes, name=name)[0]


def decode(path: Path, *, max_bytes: int, name: str = "") -> tuple[str, str]:
    """The text and its encoding: UTF-8, UTF-16 with its mark, or Windows-1252."""
    # Slow to import, and most commands read no text.
    from bs4.dammit import UnicodeDammit

    name = name or path.name
    check_size(path, max_bytes, name)
    if not path.stat().st_size:
        raise Refusal(f"{name} is empty.")
    read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", WINDOWS])
    text, encoding = read.unicode_markup or "", read.original_encoding or "utf-8"
    is_sound = encoding.startswith("utf-") or (encoding == WINDOWS and not GARBLED.search(text))
    if not is_sound or read.contains_replacement_characters or "\0" in text:
        raise Refusal(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as UTF-8 (in Excel, as “CSV UTF-8”)."
        )
    return text, encoding


def parse_json(text: str | bytes, name: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise Refusal(f"{name} is nested more than {MAX_JSON_DEPTH} levels deep.") from None
        advice = " Name JSON Lines .jsonl." if "trailing characters" in str(error) else ""
        raise Refusal(f"{name} is not valid JSON: {error}.{advice}") from None
