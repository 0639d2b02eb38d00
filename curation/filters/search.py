"""Reads what someone types into the search box, such as "velvet, 1600-1700", as filters."""

import re
from collections.abc import Callable

from curation.filters.years import take_years
from datasets.models import FineLabel, Project
from datasets.study.taxonomy import name_key

MIN_STEM_LENGTH = 4

# A filter's name and its value.
Term = tuple[str, str]


def read_search(project: Project, search: str) -> dict[str, str | int]:
    """What is neither a date nor a label is looked for in the catalogue."""
    return _read(project, search, _find_label)


def read_typed(
    project: Project, typed: str, is_in_use: Callable[[dict[str, str]], bool]
) -> dict[str, str | int]:
    """For the search box, where `text` is for the pictures. So "pear" must not find "pearls"."""

    def find_label(labels: dict[str, Term], word: str) -> Term | None:
        forms = {word, f"{word}s", f"{word}y"}
        alike = [term for name, term in labels.items() if forms.intersection(name.split("/"))]
        found = labels.get(word) or (alike[0] if len(alike) == 1 else None)
        return found if found and is_in_use(dict([found])) else None

    return _read(project, typed, find_label)


def _read(
    project: Project, search: str, find_label: Callable[[dict[str, Term], str], Term | None]
) -> dict[str, str | int]:
    years, search = take_years(search)
    filters: dict[str, str | int] = {**years}
    labels, words = _labels(project) if search else {}, []
    for term in search.split(","):
        found = find_label(labels, name_key(term))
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
