"""Reads years from a catalogue's date text. What is not plainly one of these forms is unread.

A century runs from 1700 to 1799, and years before the common era are negative.
"""

import re
from itertools import pairwise
from typing import NamedTuple

MAX_LENGTH = 200
LAST_YEAR = 2100

ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = [tens + units for tens in ("", "x", "xx") for units in ROMAN_UNITS][1:22]
ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"),
    *("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"),
    *("seventeenth", "eighteenth", "nineteenth", "twentieth"),
)
CENTURY_NUMBERS = {name: n for names in (ROMAN, ORDINALS) for n, name in enumerate(names, start=1)}
# From and to, in percent of a century or a decade. The Swedish is the Nationalmuseum's.
PARTS = {
    **dict.fromkeys(("early", "beginning", "början"), (0, 34)),
    **dict.fromkeys(("mid", "middle", "mitten"), (34, 67)),
    **dict.fromkeys(("late", "end", "slutet"), (67, 100)),
    **dict.fromkeys(("first half", "1st half", "första hälften"), (0, 50)),
    **dict.fromkeys(("second half", "2nd half", "latter half", "andra hälften"), (50, 100)),
    **dict.fromkeys(("first quarter", "1st quarter"), (0, 25)),
    **dict.fromkeys(("second quarter", "2nd quarter"), (25, 50)),
    **dict.fromkeys(("third quarter", "3rd quarter"), (50, 75)),
    **dict.fromkeys(("last quarter", "fourth quarter", "4th quarter"), (75, 100)),
    **dict.fromkeys(("first decade", "första decennium"), (0, 10)),
}
PART = "|".join(sorted(PARTS, key=len, reverse=True))
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"

# They mark a date as approximate, and widen nothing.
HEDGES = re.compile(
    r"\b(?:ca?\b\.?|ca?\.?(?=[0-9])|circa|about|around|approx(?:imately|\.)?|probably|possibly|troligen"
    r"|shortly (?:before|after)|by(?= [0-9])|or (?:later|earlier))|[?~\[\]]"
)
FILLERS = re.compile(
    r"\b(?:painted|executed|made|finished|completed|dated|signed|sign\.|utf\.|from|in|of|av|the)(?!\w)"
    rf"|\b(?:[0-9]{{1,2}} )?{MONTH}(?: [0-9]{{1,2}},)?(?= [0-9]{{4}})|\(\s*\)"
)
# A day or a month, as spreadsheets write one. Its year is plain in any order of day and month.
ONE_DAY = re.compile(
    r"(?:[a-z]+day,? )?(?:([0-9]{4})(?:-[01][0-9]-[0-3][0-9]|[/.][01]?[0-9][/.][0-3]?[0-9])"
    rf"|(?:(?:[0-3]?[0-9][-/.]){{2}}|(?:[0-3]?[0-9][-/ ])?{MONTH}[-/ ](?:[0-3]?[0-9], )?)"
    r"([0-9]{4}))(?:[t ][0-9]{1,2}:[0-9:.+z]*(?: [ap]m)?)?"
)
ALTERNATIVES = re.compile(r"\s*;\s*|,? (?:and|or) ")
RANGE = re.compile(r"\s*[-/]\s*| to ")
TERM = re.compile(
    rf"(?:(?P<part>{PART}) )?(?P<era_before>a\.?d\.? )?"
    r"(?:(?P<year>[0-9]{1,4})|(?P<decade>[0-9]{3}0)(?P<plural>s|talets?)"
    r"|(?P<ordinal>[0-9]{1,2}(?:st|nd|rd|th)|[a-z]+)(?P<century> centur(?:y|ies))?)"
    rf"(?: (?P<era>b\.?c\.?(?:e\.?)?|c\.?e\.?|a\.?d\.?))?(?:,? (?P<part_after>{PART}))?"
)


class Dating(NamedTuple):
    year_from: int
    year_to: int
    is_approximate: bool


def read_date(text: str) -> Dating | None:
    if len(text) > MAX_LENGTH:
        return None
    plain = " ".join(
        text.lower().replace("b.c.e.", "bce").replace("b.c.", "bc").replace("c.e.", "ce").split()
    )
    if day := ONE_DAY.fullmatch(plain):
        plain = day[1] or day[2]
    plain, hedges = HEDGES.subn("", plain)
    plain = re.sub(r"\bbetween (.+) and ", r"\1 to ", FILLERS.sub("", plain))
    plain = re.sub(r"\b(mid|early|late)-|-(?=century)", r"\1 ", plain)
    plain = " ".join(re.sub(r"[-']+(?=talet|s\b)", "", plain).split()).strip(" .")
    # "1905-07" could be July. Nobody dates an older painting so.
    if re.fullmatch(r"(?:18|19|20)[0-9]{2}-(?:0[1-9]|1[0-2])", plain):
        return None

    terms = [RANGE.split(re.sub("[–—−]", "-", each)) for each in ALTERNATIVES.split(plain)]
    matches = [TERM.fullmatch(term.strip()) for its in terms for term in its]
    if max(map(len, terms)) > 2 or not all(matches):
        return None
    spans = _spans([match.groupdict("") for match in matches if match])
    if not spans or any(a[0] > b[1] for a, b in pairwise(spans)):
        return None
    # There is no year 0.
    first, last = spans[0][0] or 1, spans[-1][1]
    return Dating(first, last, bool(hedges)) if first <= last <= LAST_YEAR else None


def _spans(terms: list[dict[str, str]]) -> list[tuple[int, int]]:
    """The last term's "century" and era hold for the ones before it. Empty if any is unread."""
    last, spans, previous = terms[-1], [], ""
    for term in terms:
        era = term["era"] or term["era_before"] or last["era"] or terms[0]["era_before"]
        is_bce = era.startswith("b")
        if year := term["year"]:
            # "1660-65" shares its leading digits.
            if len(year) < min(len(previous), 3) and not is_bce:
                year = previous[: -len(year)] + year
            if term["part"] or (len(year) < 3 and not era):
                return []
            previous = "" if is_bce else year
            first, length = (-int(year) if is_bce else int(year)), 1
        elif period := _period(term, last, is_bce):
            first, length = period
        else:
            return []
        start, end = PARTS.get(term["part"] or term["part_after"], (0, 100))
        spans.append((first + round(length * start / 100), first + round(length * end / 100) - 1))
    return spans


def _period(term: dict[str, str], last: dict[str, str], is_bce: bool) -> tuple[int, int] | None:
    """The first year and the length of a decade or a century."""
    if term["decade"]:
        first, part = int(term["decade"]), term["part"] or term["part_after"]
        if is_bce:
            return None
        if first % 100:
            return first, 10
        # "1600s" can be either, but a decade has no halves or quarters to speak of.
        is_century = term["plural"] != "s" or part.endswith(("half", "quarter"))
        return (first, 100) if is_century else None
    ordinal = term["ordinal"]
    number = int(ordinal[:-2]) if ordinal[0].isdigit() else CENTURY_NUMBERS.get(ordinal)
    if not number or not last["century"]:
        return None
    return (-100 * number if is_bce else 100 * (number - 1)), 100
