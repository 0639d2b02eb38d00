"""A study's instructions as HTML that can carry no script, style, frame or picture."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _markdown() -> "MarkdownIt":
    """Made at first use, since a model's module imports this one."""
    from markdown_it import MarkdownIt

    # "zero" leaves all else as text, HTML included. Links are left out: a worker's page holds their
    # token in its address.
    return MarkdownIt("zero", {"breaks": True}).enable(
        ["emphasis", "list", "heading", "newline", "escape"]
    )


def as_html(instructions: str) -> str:
    tokens = _markdown().parse(instructions)
    for token in tokens:
        if token.type.startswith("heading_"):
            # Whatever its level, it comes under the title of its dialog.
            token.tag = "h3"
    return str(_markdown().renderer.render(tokens, _markdown().options, {}))
