"""Years as people type them: "1650s", "early 17th century", "before 1700"."""

import re

from datasets.importers.metadata.dates import PART, read_date

_ORDINAL = r"(?:[0-9]{1,2}(?:st|nd|rd|th)|[xvi]+|[a-z]+(?:teenth|tieth))"
_CENTURY = rf"(?:{_ORDINAL}(?: to | ?[-–—] ?))?{_ORDINAL}[ -](?:centur(?:y|ies)|c\.)"
_PERIOD = (
    rf"(?:(?:{PART})(?: of the)?[ -])?(?:[0-9]{{4}}(?:'?s|\s*[-–—]\s*[0-9]{{2,4}})?|{_CENTURY})"
)
_BOUNDS = "before|until|after|since|from|between|in|of"
# On its own, so that an accession number such as 1975.1.12 is no date.
_YEARS = re.compile(
    rf"(?<![^\s,])(?:(?P<bound>{_BOUNDS}) (?:the )?|(?:ca?\.|circa) ?)?(?P<first>{_PERIOD})"
    rf"(?:(?: (?:to|and|until) | ?[-–—] ?)(?P<last>{_PERIOD}))?(?![^\s,])",
    re.IGNORECASE,
)


def take_years(text: str) -> tuple[dict[str, int], str]:
    """The bounds that it gives, and the rest of it. A bound is taken from its first mention."""
    years: dict[str, int] = {}

    def take(found: re.Match[str]) -> str:
        bounds = _years_in(found)
        if not bounds or bounds.keys() & years.keys():
            return found[0]
        years.update(bounds)
        return ","

    return years, _YEARS.sub(take, text)


def _years_in(found: re.Match[str]) -> dict[str, int]:
    """As `year_from` and `year_to`, or one of them. Empty if those are no years after all."""
    first, last = (_span(found[name] or found["first"]) for name in ("first", "last"))
    if not first or not last:
        return {}
    (start, _), (_, end) = first, last
    open_ended = {
        "before": {"year_to": start - 1},
        "until": {"year_to": end},
        "after": {"year_from": end + 1},
        "since": {"year_from": start},
    }
    bound = "" if found["last"] else (found["bound"] or "").lower()
    return open_ended.get(bound, {"year_from": start, "year_to": end})


def _span(period: str) -> tuple[int, int] | None:
    period = re.sub(r"c\.$", "century", period.lower())
    # In a catalogue that could be a decade. Someone who is searching means the century.
    period = re.sub(r"([0-9]{2})00'?s", lambda found: f"{int(found[1]) + 1}th century", period)
    dating = read_date(period)
    return dating and (dating.year_from, dating.year_to)
