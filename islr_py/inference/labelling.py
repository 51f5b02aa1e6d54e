"""The headings and row labels of tables that compare models."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from islr_py.core.fit import Fit
from islr_py.formula.r_source import broken_as_r
from islr_py.formula.terms import Term


def numbered_models(fits: Sequence[Fit]) -> str:
    """A line for each fit's formula, such as "Model 1: y ~ x", broken where R breaks it."""
    return "\n".join(f"Model {k}: {broken_as_r(fit.formula)}" for k, fit in enumerate(fits, 1))


def numbered_rows(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A table whose rows have the numbers of ``numbered_models``."""
    table = pd.DataFrame(columns)
    return table.set_axis([str(k + 1) for k in range(len(table))])


def change_labels(terms: Sequence[Term]) -> list[str]:
    """The rows of ``drop1`` or ``add1``: the model as it is, then each term."""
    return ["<none>", *map(":".join, terms)]


def change_heading(fit: Fit, changes: str) -> str:
    """The heading over a fit's single-term "deletions" or "additions"."""
    return f"Single term {changes}\n\nModel:\n{broken_as_r(fit.formula)}"
