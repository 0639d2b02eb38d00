"""Matches the file names that a table or a COCO file mentions to the files that are there."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath


def match_names(mentions: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each mention to a file's name, leaving out any that could mean two things.

    Failing an exact match, a mention may differ in case, lack the extension, or have more or
    fewer leading folders.
    """
    exact = {}
    by_last_part = defaultdict(set)
    for name in names:
        exact[_path(name)] = name
        folded = _path(name.casefold())
        by_last_part[folded.name].add(name)
        by_last_part[folded.stem].add(name)

    sure, likely = {}, {}
    for mention in mentions:
        if name := exact.get(_path(mention), ""):
            sure[mention] = name
            continue
        folded = _path(mention.casefold())
        candidates = [name for name in by_last_part[folded.name] if _folders_agree(folded, name)]
        if len(candidates) == 1:
            likely[mention] = candidates[0]

    claims = Counter([*sure.values(), *likely.values()])
    return sure | {mention: name for mention, name in likely.items() if claims[name] == 1}


def last_part(mention: str) -> str:
    return _path(mention.casefold()).name


def last_parts(names: Iterable[str]) -> set[str]:
    """A mention can match one of these names only if its `last_part` is among these."""
    paths = [_path(name.casefold()) for name in names]
    return {path.name for path in paths} | {path.stem for path in paths}


def _path(name: str) -> PurePosixPath:
    # macOS stores "é" as two characters, and Windows separates with backslashes.
    return PurePosixPath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))


def _folders_agree(mention: PurePosixPath, name: str) -> bool:
    ours, theirs = mention.parent.parts, _path(name.casefold()).parent.parts
    return all(a == b for a, b in zip(reversed(ours), reversed(theirs), strict=False))
