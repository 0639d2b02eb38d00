"""Reads years from a catalogue's date text. What is not plainly one of these forms is unread."""

import re

APPROXIMATELY = re.compile(r"^(?:ca?\.?|circa|about)\s*")
YEARS = re.compile(r"([0-9]{3,4})(?:\s*[-–—]\s*([0-9]{2,4}))?")
DECADE = re.compile(r"([0-9]{2}[1-9]0)s")
CENTURY = re.compile(r"(?:([12]?[0-9])(?:st|nd|rd|th)|([xvi]+)) century")
ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = [tens + units for tens in ("", "x", "xx") for units in ROMAN_UNITS]


def year_range(text: str) -> tuple[int, int] | None:
    text = APPROXIMATELY.sub("", text.strip().lower())
    if match := YEARS.fullmatch(text):
        start, end = match[1], match[2] or match[1]
        # "1660-65" shares its leading digits, but "1905-07" could be July.
        if len(end) == 2 and int(end) <= 12 and "-" in text:
            return None
        first, last = int(start), int(start[: max(len(start) - len(end), 0)] + end)
        return (first, last) if first <= last else None
    if match := DECADE.fullmatch(text):
        return int(match[1]), int(match[1]) + 9
    if (match := CENTURY.fullmatch(text)) and (match[1] or match[2] in ROMAN):
        century = int(match[1]) if match[1] else ROMAN.index(match[2])
        return (century - 1) * 100, century * 100 - 1
    return None
