"""Filters by any column of the imported metadata, as in "medium=oil"."""

from typing import Any

from django.db.models import F, Func, Q, TextField, Value
from django.db.models.lookups import Regex

from common.errors import Refusal
from common.wording import some_of
from curation.common.remembering import remembered
from curation.filters.loose_text import mentions, pattern_of
from datasets.models import EXTRA, Image, Project
from datasets.study.taxonomy import name_key

_OWN_COLUMNS = tuple(
    name for name in Image.METADATA_FIELDS if isinstance(Image._meta.get_field(name), TextField)
)


class _Extra(Func):
    """Django's own lookup takes a column that is named "2020" for a place in a list."""

    output_field = TextField()
    template, arg_joiner = "(%(expressions)s::text)", " ->> "

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(SELECT value FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def extra_columns(project: Project) -> list[str]:
    extras = project.images.exclude(extra={}).values_list("extra", flat=True)
    return remembered(
        project, "columns", lambda: sorted({k for it in extras.iterator() for k in it})
    )


def column_has(project: Project, term: str) -> Q:
    """All the words after the last = are in the column before it."""
    name, is_paired, words = term.rpartition("=")
    if not is_paired or not words.strip():
        raise Refusal(f"“{term}” is not a column and what it holds. Write it like medium=oil.")
    wanted, extras = name_key(name), extra_columns(project)
    # Two tables may have spelt one heading differently.
    if keys := [key for key in extras if wanted in (name_key(key), name_key(EXTRA + key))]:
        patterns = list(map(pattern_of, words.split()))
        each = (Q(*(Regex(_Extra(F("extra"), Value(key)), it) for it in patterns)) for key in keys)
        return Q(*each, _connector=Q.OR)
    if wanted in _OWN_COLUMNS:
        return mentions(words, wanted)
    known = some_of([*extras, *_OWN_COLUMNS], 30)
    raise Refusal(f"There is no column “{name.strip()}”. Those here are: {known}.")
