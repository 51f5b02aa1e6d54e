"""R's ``summary`` of a table of counts."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from islr_py.arrays import Floats
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.summary import Printed

_LEAST_EXPECTED = 5


@dataclass(frozen=True, repr=False)
class TableSummary(Printed):
    """The number of cases and, for two variables, Pearson's test of their independence.

    ``statistic`` is sum((observed - expected)^2 / expected), without a continuity correction, on
    ``parameter`` degrees of freedom. ``approx_ok`` says that no expected count is under 5.
    """

    n_vars: int
    n_cases: float
    statistic: float | None = None
    parameter: int | None = None
    p_value: float | None = None
    approx_ok: bool | None = None

    def __str__(self) -> str:
        cases = self.n_cases if isinstance(self.n_cases, int) else format_number(self.n_cases)
        lines = [f"Number of cases in table: {cases} ", f"Number of factors: {self.n_vars} "]
        if self.statistic is not None and self.p_value is not None:
            rounded = round(self.statistic, 6)
            statistic = "NaN" if np.isnan(rounded) else format_number(rounded, 5)
            p_value = format_p_values([self.p_value], 4, eps=0)[0]
            lines += [
                "Test for independence of all factors:",
                f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}",
                *([] if self.approx_ok else ["\tChi-squared approximation may be incorrect"]),
            ]
        return "\n".join(lines)


def summarise_counts(counts: Floats) -> TableSummary:
    """The summary of a one-way or two-way table."""
    total = counts.sum().item()
    if counts.ndim == 1 or counts.size == 0:
        return TableSummary(counts.ndim, total)
    with np.errstate(invalid="ignore", divide="ignore"):
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / total)
        statistic = float(np.sum((counts - expected) ** 2 / expected))
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    p_value = float(special.chdtrc(df, statistic)) if df or np.isnan(statistic) else 1.0
    is_ok = bool((expected >= _LEAST_EXPECTED - 1e-9).all())
    return TableSummary(2, total, statistic, df, p_value, is_ok)
