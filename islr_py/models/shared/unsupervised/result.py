"""What the unsupervised results share: printouts that can be cut, a report's facts, one check."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.checks.scaling import scaling
from islr_py.core.result import Result, VerbAsMethod
from islr_py.core.subset_code import names_in_r, subset_in_python
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import count
from islr_py.interface import declare
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.results.code import PythonScript, RCall, RScript, Statement
from islr_py.results.document import Description, Headline, Prose, Section
from islr_py.results.printing import matrix_text
from islr_py.results.wording import say

_MOST_CELLS_AT_THE_PROMPT = 400
_FEWEST_ROWS = 20


class Listing(Result):
    """A result that is printed in full, but shortened at the prompt.

    Its ``text`` view takes ``most_cells``, the size of the largest table to show.
    """

    def __repr__(self) -> str:
        text = cast("Callable[..., str]", self.views.text)
        return text(self, most_cells=_MOST_CELLS_AT_THE_PROMPT)


class Unsupervised(Listing):
    """A model of rows that have no response."""

    observations: Observations

    check = VerbAsMethod()

    @property
    def subject(self) -> str:
        return self.observations.subject

    def nobs(self) -> int:
        """The number of rows used."""
        return len(self.observations)

    def _source_columns(self) -> Mapping[str, Vector] | None:
        seen = self.observations
        if seen.design is not None:
            return seen.design.sources
        return None if seen.is_unnamed else dict.fromkeys(seen.columns, Numeric(np.empty(0)))


def description(
    result: Result,
    rows: Observations | int,
    settings: Mapping[str, str],
    content: tuple[Sequence[Headline], Sequence[Prose], Sequence[Section]],
    code: tuple[Statement, RCall],
) -> Description:
    """A report's content, with its facts and code. ``rows`` is a count if distances were given."""
    (python, r), known = code, None if isinstance(rows, int) else rows
    return Description(
        result.title,
        known.subject if known else "Distances as given",
        {**(known.facts if known else {"Rows": f"{rows:,}"}), **settings},
        *content,
        result.notes,
        PythonScript(subset_in_python(known.inputs) if known else None, python),
        RScript(names_in_r(known.inputs) if known else None, Statement(r, seed=python.seed)),
        python.seed,
    )


def corner_text(table: pd.DataFrame, most_cells: int) -> str:
    """A matrix as R prints it; past ``most_cells``, its first rows and columns."""
    n_rows, n_columns = table.shape
    width = min(n_columns, most_cells // min(n_rows, _FEWEST_ROWS))
    height = min(n_rows, most_cells // width)
    text = matrix_text(table.iloc[:height, :width].rename_axis(index=None, columns=None))
    return text + omitted(row=n_rows - height, column=n_columns - width)


def omitted(**numbers: int) -> str:
    """A last line that counts what was not printed, by its noun; nothing if all was."""
    parts = [count(number, noun) for noun, number in numbers.items() if number > 0]
    return f"\n [ omitted {' and '.join(parts)} ]" if parts else ""


def unsupervised_scaling(seen: Observations | None, rescaled: Callable[..., str]) -> Finding:
    """Whether a few variables' units decide the components or the clusters.

    ``rescaled`` writes the remedy, given code for the table and then for the other arguments.
    """
    if seen is None:
        return not_assessed(say("checks.scaling.only_distances"))
    inputs = seen.inputs
    carried = [] if seen.design is None else [f"formula={remedies.literal(inputs.formula)}"]
    for name, value in inputs.keywords().items():
        code = (
            remedies.literal(value) if isinstance(value, str) else f"fit.observations.inputs.{name}"
        )
        carried.append(f"{name}={code}")
    # A constant column cannot be scaled, and adds nothing.
    is_constant = (seen.values == seen.values[0]).all(axis=0)
    table = "data"
    if is_constant.any() and seen.design is None:
        table = f"fit.observations.inputs.data.drop(columns={seen.columns[is_constant].tolist()!r})"
    names = [str(name) for name in seen.columns]
    return scaling(seen.values, names, seen.scale is not None, rescaled(table, *carried))


declare_unsupervised = partial(declare, area="Unsupervised", takes_weights=False, responses=[])
