"""A datasheet's parts as plain text, which both its page and its Markdown file are made from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

MARKUP = re.compile(r"[\\`*_\[\]<>|#&~]")


@dataclass(frozen=True)
class Listing:
    columns: Sequence[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str]
    tables: list[Listing] = field(default_factory=list)


def stated(*sentences: object) -> list[str]:
    """Those that apply, each given as `condition and sentence`."""
    return [sentence for sentence in sentences if sentence and isinstance(sentence, str)]


def listing(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Listing]:
    """One table, or none if there are no rows."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    return [Listing(columns, cells)] if cells else []


def as_markdown(title: str, sections: list[Section]) -> str:
    blocks = [f"# {_text(title)}"]
    for section in sections:
        blocks += [f"## {section.title}", *map(_text, section.paragraphs)]
        for table in section.tables:
            rows = [table.columns, ["---"] * len(table.columns), *table.rows]
            blocks.append("\n".join(f"| {' | '.join(map(_text, row))} |" for row in rows))
    return "\n\n".join(blocks) + "\n"


def _text(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
