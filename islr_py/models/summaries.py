"""What the summaries of several families of models share."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from islr_py.results.summary import Printed, with_notes
from islr_py.results.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class TextSummary(Printed):
    """Text that is already laid out, and then the notes."""

    text: str
    notes: tuple[str, ...]

    def __str__(self) -> str:
        return with_notes(self.text, self.notes)


def one_row(figures: Mapping[str, object]) -> pd.DataFrame:
    """A table with a column for each figure, as ``glance`` returns."""
    return Table.of(pd.DataFrame([figures]))
