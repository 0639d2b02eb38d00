"""Reads what someone types into the search box, such as "velvet, 1600-1700", as filters."""

import re
from collections.abc import Callable
from typing import Any

from curation.filters.years import YEARS, years_in
from datasets.models import FineLabel, Project
from datasets.study.taxonomy import name_key

MIN_STEM_LENGTH = 4

# A filter's name and its value.
Term = tuple[str, str]


def read_search(
    project: Project, search: str, is_usable: Callable[[dict[str, Any]], bool] = lambda label: True
) -> dict[str, str | int]:
    """What is neither a date nor a label is looked for in the catalogue."""
    filters: dict[str, str | int] = {}
    if (date := YEARS.search(search)) and (years := years_in(date)):
        filters |= years
        search = f"{search[: date.start()]},{search[date.end() :]}"

    labels, words = _labels(project) if search else {}, []
    for term in search.split(","):
        found = _find_label(labels, name_key(term))
        if found and found[0] not in filters and is_usable(dict([found])):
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
