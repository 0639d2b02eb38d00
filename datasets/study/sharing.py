"""A study as it may be downloaded or released: its consent contact is for workers alone."""

import re
from dataclasses import replace

from datasets.study.taxonomy import Study

EMAIL = r"[\w.%+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"
# Between a contact's name, its address and whatever else it gives.
SEPARATORS = re.compile(rf"{EMAIL}|[,;:|<>()\[\]\n]| [-–—] ")
# A shorter part, such as an initial, would match words that are not the contact's.
MIN_PART_BYTES = 4
# Not \b, which finds no boundary in scripts that are written without spaces.
WHOLE = r"(?<![A-Za-z0-9]){}(?![A-Za-z0-9])"
LEFT_OUT = "[…]"


def without_contact(study: Study) -> Study:
    """Also where the consent's wording repeats the contact, or gives any email address."""
    consent = study.rules.consent
    parts = {_trimmed(part) for part in SEPARATORS.split(consent.contact)}
    patterns = [
        WHOLE.format(r"\s+".join(map(re.escape, part.split())))
        for part in sorted(parts, key=lambda part: (-len(part), part))
        if len(part.encode()) >= MIN_PART_BYTES
    ]
    private = re.compile("|".join([EMAIL, *patterns]))
    wording = {name: private.sub(LEFT_OUT, getattr(consent, name)) for name in ("text", "notice")}
    shared = consent.model_copy(update={"contact": "", **wording})
    return replace(study, rules=study.rules.model_copy(update={"consent": shared}))


def _trimmed(part: str) -> str:
    """Less the word that joined it to an address, as in “Ada Byron at”."""
    return re.sub(r"^(or|and)\b|\b(at|on|or|and)$", "", part.strip()).strip(" .")
