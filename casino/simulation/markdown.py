"""Writing the trials' results as Markdown."""

from collections.abc import Sequence


def markdown_table(*rows: Sequence[str]) -> str:
    """Write a table, whose first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (rows[0], ["-" * width for width in widths], *rows[1:])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
