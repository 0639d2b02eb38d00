"""Matches the file names that a table or a COCO file mentions to the files that are there."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from pathlib import PurePosixPath
from typing import TypeVar

# A file or an image. It may have several names, and share one with another.
Thing = TypeVar("Thing", bound=Hashable)


def match_names(mentions: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each mention to a file's name, leaving out any that could mean two things."""
    return only_sure(match(mentions, ((name, name) for name in names)))


def match(mentions: Iterable[str], named: Iterable[tuple[str, Thing]]) -> dict[str, Thing | None]:
    """What each mention means: None if it is ambiguous, and left out if nothing fits.

    Failing an exact match, a mention may differ in case, lack the extension, or have more or
    fewer leading folders. It is then ambiguous, too, if another mention fits the same name.
    """
    exact, by_last_part = defaultdict(set), defaultdict(set)
    for name, thing in named:
        exact[_path(name)].add((name, thing))
        folded = _path(name.casefold())
        by_last_part[folded.name].add((name, thing))
        by_last_part[folded.stem].add((name, thing))

    sure, likely = {}, {}
    for mention in mentions:
        folded = _path(mention.casefold())
        if fits := exact.get(_path(mention)):
            sure[mention] = fits
        elif fits := {fit for fit in by_last_part[folded.name] if _folders_agree(folded, fit[0])}:
            likely[mention] = fits

    fitting = sure | likely
    meant = {mention: _the_one(fits) for mention, fits in fitting.items()}
    claims = Counter(fit for mention in only_sure(meant) for fit in fitting[mention])
    contested = [m for m, fits in likely.items() if all(claims[fit] > 1 for fit in fits)]
    return meant | dict.fromkeys(contested)


def only_sure(matches: dict[str, Thing | None]) -> dict[str, Thing]:
    return {mention: thing for mention, thing in matches.items() if thing is not None}


def last_part(mention: str) -> str:
    return _path(mention.casefold()).name


def last_parts(names: Iterable[str]) -> set[str]:
    """A mention can match one of these names only if its `last_part` is among these."""
    paths = [_path(name.casefold()) for name in names]
    return {path.name for path in paths} | {path.stem for path in paths}


def _the_one(fits: set[tuple[str, Thing]]) -> Thing | None:
    things = {thing for _, thing in fits}
    return things.pop() if len(things) == 1 else None


def _path(name: str) -> PurePosixPath:
    # macOS stores "é" as two characters, and Windows separates with backslashes.
    return PurePosixPath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))


def _folders_agree(mention: PurePosixPath, name: str) -> bool:
    ours, theirs = mention.parent.parts, _path(name.casefold()).parent.parts
    return all(a == b for a, b in zip(reversed(ours), reversed(theirs), strict=False))
