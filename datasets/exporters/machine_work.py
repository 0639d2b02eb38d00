"""A table of what machines made, for the formats whose own files cannot say so."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from datasets.exporters.base import Destination, Table
from datasets.exporters.labelled import PlainRegion
from datasets.exporters.tables import write_table
from datasets.models import Origin

TABLE = "machine_work"
COLUMNS = (
    *("file", "region", "origin", "model_version", "score", "review", "audit"),
    *("outline_origin", "outline_method", "outline_review"),
)
_OF_A_BOX = attrgetter("origin", "maker_id", "score", "review", "audit")
_OF_AN_OUTLINE = attrgetter("origin", "maker_id", "review")
_MODEL = Origin.MODEL.value


class MachineWork:
    def __init__(self) -> None:
        self.rows: list[Sequence[Any]] = []

    def add(self, file: str, number: int, regions: Sequence[PlainRegion]) -> None:
        """`regions` are one to a reader, so they are a machine's if any of them is."""
        boxes = [_OF_A_BOX(it) for it in regions if it.origin == _MODEL]
        outlines = [
            _OF_AN_OUTLINE(its) for it in regions if (its := it.outline) and its.origin == _MODEL
        ]
        if boxes or outlines:
            self.rows.append((file, number, *_shared(boxes, 5), *_shared(outlines, 3)))

    def write(self, destination: Destination) -> None:
        if self.rows:
            write_table(Table(TABLE, COLUMNS, self.rows), destination)


def _shared(rows: Sequence[tuple[Any, ...]], width: int) -> Sequence[Any]:
    """Each column's value where all agree on it."""
    if len(rows) < 2:
        return rows[0] if rows else [None] * width
    return [values[0] if len(set(values)) == 1 else None for values in zip(*rows, strict=True)]
