"""What every summary shares: R's text, then any notes."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from islr_py.results.layout import LINE_WIDTH


class Printed:
    """A value whose ``repr`` is its printed text, in a terminal and in a notebook."""

    def to_explain(self) -> object:
        """The result whose lessons work out what is printed here."""
        return self

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="line-height:1.3;overflow-x:auto">{html.escape(repr(self))}</pre>'


@dataclass(frozen=True, repr=False)
class Text(Printed):
    """Text that is already laid out."""

    text: str

    def __str__(self) -> str:
        return self.text


def with_notes(text: str, notes: Sequence[str]) -> str:
    """The text, then each note as a paragraph."""
    return "\n\n".join([text.rstrip("\n"), *(wrapped(f"Note: {note}") for note in notes)]) + "\n"


def wrapped(text: str, indent: str = "", hanging: str = "  ", width: int = LINE_WIDTH) -> str:
    """A paragraph as wide as R's console. Names are never broken."""
    return textwrap.fill(
        text,
        width,
        initial_indent=indent,
        subsequent_indent=indent + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
