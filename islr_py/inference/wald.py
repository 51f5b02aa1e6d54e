"""Wald tests of linear restrictions on the coefficients, such as ``"a = 2 * b"``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import ratio
from islr_py.errors import DataError, listing
from islr_py.formula.r_source import broken_as_r
from islr_py.inference.estimates import Estimates
from islr_py.inference.restrictions import read_restriction, restriction_text
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.tables import AnovaTable


class WaldTable(AnovaTable):
    """The table of a linear hypothesis, which also answers as a test."""

    @property
    def statistic(self) -> float:
        """F or chi-squared."""
        return float(self.to_numpy()[-1, -2])

    @property
    def p_value(self) -> float:
        """Its p-value."""
        return float(self.to_numpy()[-1, -1])


def hypothesis_table(
    estimates: Estimates,
    hypotheses: str | Sequence[str],
    test: str,
    df: float,
    formula: str,
    *,
    rss: float | None,
    is_supplied: bool,
) -> WaldTable:
    """The test laid out as ``car::linearHypothesis`` lays it out."""
    texts = list(hypotheses) if pd.api.types.is_list_like(hypotheses) else [hypotheses]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise DataError('Give each hypothesis as text, such as ["a = 0", "b = c"].')
    names = estimates.names
    rows = np.array([read_restriction(str(text), names) for text in texts])
    matrix, target = rows[:, :-1], -rows[:, -1]
    is_aliased = np.isnan(estimates.values)
    if aliased := [names[j] for j in np.flatnonzero(is_aliased & matrix.any(axis=0)).tolist()]:
        raise DataError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise DataError("One hypothesis follows from the others, or names no coefficient.")
    statistic = estimates.wald_statistic(matrix[:, estimates.kept], target)

    q = len(matrix)
    columns = {"Res.Df": [df + q, df], "Df": [np.nan, q]}
    if rss is not None:
        extra = statistic * float(ratio(rss, df))
        columns = {
            "Res.Df": [df + q, df],
            "RSS": [rss + extra, rss],
            "Df": [np.nan, q],
            "Sum of Sq": [np.nan, extra],
        }
    if one_of("test", test, ["F", "Chisq"]) == "F":
        tested = {"F": statistic / q, "Pr(>F)": f_upper(statistic / q, q, df)}
    else:
        tested = {"Chisq": statistic, "Pr(>Chisq)": chi_squared_upper(statistic, q)}
    columns |= {name: [np.nan, value] for name, value in tested.items()}
    heading = "\n".join(
        [
            "\nLinear hypothesis test:",
            *(
                restriction_text(row, value, names)
                for row, value in zip(matrix, target, strict=True)
            ),
            f"\nModel 1: restricted model\nModel 2: {broken_as_r(formula)}\n",
            *["Note: Coefficient covariance matrix supplied.\n"] * is_supplied,
        ]
    )
    return WaldTable.of(pd.DataFrame(columns, index=["1", "2"], dtype=float), heading)
