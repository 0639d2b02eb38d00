"""The objects of a IIIF document, read alike in versions 2 and 3."""

from typing import Any

from datasets.importers.tables.base import as_text

Node = dict[str, Any]


def nodes_of(value: Any) -> list[Node]:
    """Most properties may be one thing or a list, and a thing may be just its address."""
    things = value if isinstance(value, list) else [value]
    return [
        t if isinstance(t, dict) else {"id": t} for t in things if t and isinstance(t, dict | str)
    ]


def first_of(value: Any) -> Node:
    return next(iter(nodes_of(value)), {})


def id_of(node: Node) -> str:
    return as_text(node.get("id") or node.get("@id"))


def kind_of(node: Node) -> str:
    return as_text(node.get("type") or node.get("@type")).rpartition(":")[2]
