"""Finds text whatever its case and accents, in the same way on SQLite and PostgreSQL."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from django.db.models import Q

ACCENTS = "[\u0300-\u036f]*"
APOSTROPHES = "'’"
# Latin, Greek and Cyrillic, with their extensions.
ALPHABETS = (range(0x41, 0x530), range(0x1E00, 0x2000))


def mentions(text: str, *fields: str) -> Q:
    """Each word of the text is somewhere in one of the fields."""
    words = (
        Q(*((f"{f}__regex", pattern_of(word)) for f in fields), _connector=Q.OR)
        for word in text.split()
    )
    return Q(*words)


def pattern_of(word: str) -> str:
    letters = (c for c in unicodedata.normalize("NFC", word) if not unicodedata.combining(c))
    return "".join(
        f"[{forms}]{ACCENTS}" if (forms := _forms().get(_bare(c))) else re.escape(c)
        for c in letters
    )


def _bare(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0].casefold()


@cache
def _forms() -> dict[str, str]:
    """Every way to write each letter: "e" gives "EeÈÉÊË" and more."""
    forms = defaultdict(str, dict.fromkeys(APOSTROPHES, APOSTROPHES))
    for alphabet in ALPHABETS:
        for character in filter(str.isalpha, map(chr, alphabet)):
            forms[_bare(character)] += character
    return dict(forms)
