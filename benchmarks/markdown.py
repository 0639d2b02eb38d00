"""Tables, printed as the documentation holds them."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    escaped = ((str(cell).replace("|", r"\|") for cell in cells) for cells in (header, *rows))
    lines = [f"| {' | '.join(cells)} |" for cells in escaped]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)
