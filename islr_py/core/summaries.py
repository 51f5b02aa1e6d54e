"""What the summaries of several families of models share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, dataclass_transform

import pandas as pd

from islr_py.results.summary import Text, with_notes
from islr_py.results.tables import Table


@dataclass_transform(eq_default=False, frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False)
class TextSummary(Text):
    """Text that is already laid out, and then the notes. Each subclass is a frozen dataclass."""

    notes: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __str__(self) -> str:
        return with_notes(self.text, self.notes)


class Dropping(Protocol):
    """A frame, or a fit, which knows this even without its rows."""

    @property
    def n_missing(self) -> int: ...


def missingness_lines(rows: Dropping, indent: str = "") -> list[str]:
    """R's line on the rows dropped for missing values, if there were any."""
    return [indent + missingness_text(rows.n_missing)] if rows.n_missing else []


def missingness_text(n: int) -> str:
    """R's words for n dropped rows."""
    return f"({n} {'observation' if n == 1 else 'observations'} deleted due to missingness)"


def with_missingness(text: str, rows: Dropping) -> str:
    """The text, then that line, then any blank lines that ended the text."""
    body = text.rstrip("\n") if rows.n_missing else text
    return "\n".join([body, *missingness_lines(rows)]) + text[len(body) :]


def one_row(figures: Mapping[str, object]) -> pd.DataFrame:
    """A table with a column for each figure, as ``glance`` returns."""
    return Table.of(pd.DataFrame([figures]))
