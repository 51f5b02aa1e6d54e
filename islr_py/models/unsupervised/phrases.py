"""Pieces of the reports' sentences."""

from collections.abc import Sequence

from islr_py.results.document import Name, Prose
from islr_py.results.printing import label_text


def named(label: object, after: str = "") -> Prose:
    """A row's or column's label in the code face, then plain text."""
    return Prose(Name(label_text(label)), after)


def joined(parts: Sequence[Prose]) -> Prose:
    """a, b and c."""
    links = [", "] * (len(parts) - 2) + [" and "] * (len(parts) > 1) + [""]
    return Prose(*(Prose(part, link) for part, link in zip(parts, links, strict=True)))
