"""What the summaries of several families of models share."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from islr_py.formula.frame import ModelFrame
from islr_py.results.summary import Text, with_notes
from islr_py.results.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class TextSummary(Text):
    """Text that is already laid out, and then the notes."""

    notes: tuple[str, ...]

    def __str__(self) -> str:
        return with_notes(self.text, self.notes)


def missingness_lines(frame: ModelFrame, indent: str = "") -> list[str]:
    """R's line on the rows dropped for missing values, if there were any."""
    n = frame.n_missing
    noun = "observation" if n == 1 else "observations"
    return [f"{indent}({n} {noun} deleted due to missingness)"] if n else []


def one_row(figures: Mapping[str, object]) -> pd.DataFrame:
    """A table with a column for each figure, as ``glance`` returns."""
    return Table.of(pd.DataFrame([figures]))
