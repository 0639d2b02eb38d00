"""Reads what someone types into the search box, such as "velvet, 1600-1700", as filters."""

import re

from datasets.importers.metadata.dates import read_date
from datasets.models import FineLabel, Project
from datasets.study.taxonomy import name_key

# On its own, so that an accession number such as 1975.1.12 is no date.
DATE = re.compile(
    r"(?<![^\s,])"
    r"(?:[0-9]{4}(?:s|\s*[-–—]\s*[0-9]{2,4})?|(?:[0-9]{1,2}(?:st|nd|rd|th)|[xvi]+) century)"
    r"(?![^\s,])",
    re.IGNORECASE,
)
MIN_STEM_LENGTH = 4

# A filter's name and its value.
Term = tuple[str, str]


def read_search(project: Project, search: str) -> dict[str, str | int]:
    """What is neither a date nor a label is looked for in the catalogue."""
    filters: dict[str, str | int] = {}
    if (date := DATE.search(search)) and (years := read_date(date[0])):
        filters["year_from"], filters["year_to"] = years.year_from, years.year_to
        search = f"{search[: date.start()]},{search[date.end() :]}"

    labels, words = _labels(project) if search else {}, []
    for term in search.split(","):
        found = _find_label(labels, name_key(term))
        if found and found[0] not in filters:
            filters[found[0]] = found[1]
        else:
            words += term.split()
    return filters | {"text": " ".join(words)} if words else filters


def _labels(project: Project) -> dict[str, Term]:
    materials = project.materials.live()
    fine = FineLabel.objects.live().filter(material__in=materials)
    terms = [("fine_label", label.name) for label in fine]
    terms += [("material", material.name) for material in materials]
    return {name_key(name): (field, name) for field, name in terms}


def _find_label(labels: dict[str, Term], typed: str) -> Term | None:
    """By its name, or by how a word of just one name starts: "velvet" finds "velvety"."""
    if typed in labels or len(typed) < MIN_STEM_LENGTH:
        return labels.get(typed)
    stem = re.compile(rf"\b{re.escape(typed)}")
    found = [term for name, term in labels.items() if stem.search(name)]
    return found[0] if len(found) == 1 else None
