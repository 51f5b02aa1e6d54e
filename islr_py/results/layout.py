"""Cells of text arranged as R's console arranges them: aligned, and wrapped at 80 columns."""

import unicodedata
from collections.abc import Iterator, Sequence

LINE_WIDTH = 80
_INDENT_UNDER_HEADING = 2
_ZERO_WIDTH_CATEGORIES = ("Mn", "Me", "Cf")


def display_width(text: str) -> int:
    """The terminal columns that text fills: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in _ZERO_WIDTH_CATEGORIES
    )


def pad(text: str, width: int, right: bool = False) -> str:
    """Text filled with spaces to a display width, aligned left or right."""
    fill = " " * (width - display_width(text))
    return fill + text if right else text + fill


def widest(texts: Sequence[str]) -> int:
    """The largest display width."""
    return max(map(display_width, texts), default=0)


def aligned(cells: Sequence[str], right: bool = False) -> list[str]:
    """The cells, padded to one width."""
    width = widest(cells)
    return [pad(cell, width, right) for cell in cells]


def escaped(text: str) -> str:
    """Text with its control characters spelt out, so that it keeps to its own cell."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def grid_text(
    row_labels: Sequence[str],
    columns: Sequence[Sequence[str]],
    *,
    gap: int = 1,
    right: bool = True,
    headings: tuple[str, str] | None = None,
) -> str:
    """Columns, each starting with its label, in as many blocks as the line's width demands.

    ``headings`` name the rows and the columns, as the names of R's dimnames do.
    """
    stub = ["", *row_labels]
    if headings is not None:
        spare = display_width(headings[0]) - widest(row_labels)
        indent = " " * max(_INDENT_UNDER_HEADING, spare)
        stub = [headings[0], *(indent + label for label in row_labels)]
    stub, stub_width, lines = aligned(stub), widest(stub), []
    padded = [aligned(column, right) for column in columns]
    for block in _blocks([widest(column) + gap for column in columns], LINE_WIDTH - stub_width):
        if headings is not None:
            lines.append(" " * stub_width + headings[1])
        lines.extend(map((" " * gap).join, zip(stub, *padded[block], strict=True)))
    return "\n".join(lines)


def _blocks(widths: Sequence[int], room: int) -> Iterator[slice]:
    """Runs of columns that fit in the room. A column too wide for it stands alone."""
    start, used = 0, 0
    for position, width in enumerate(widths):
        if position > start and used + width >= room:
            yield slice(start, position)
            start, used = position, 0
        used += width
    yield slice(start, len(widths))
