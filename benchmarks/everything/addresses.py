"""Every route of the site, and an address for each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from django.urls import get_resolver

PLACEHOLDER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
QUERIES = {"crop.jpg": "box=0,0,50,50", "history": "material=wood", "example": "stage=presence"}


def all_routes(patterns: Any = None, prefix: str = "") -> Iterator[str]:
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        text = PLACEHOLDER.sub(lambda match: f"<{match[1] or match[2]}>", str(pattern.pattern))
        route = prefix + text.strip("^$")
        yield from (
            all_routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]
        )


def address(route: str, rows: Mapping[str, object]) -> str:
    """`rows` gives something that exists for each placeholder."""
    route, _, query = route.partition("?")
    values = defaultdict(lambda: "1", rows, name="v1" if "releases" in route else "thumbnail.jpg")
    values["table"] = "overlay" if "experiments" in route else "likelihood"
    values["table"] = "ratings" if "ratings" in route else values["table"]
    values["action"] = "densify"
    query = query or QUERIES.get(route.rpartition("/")[2], "")
    return re.sub(r"<(\w+)>", lambda match: str(values[match[1]]), f"/{route}?{query}")
