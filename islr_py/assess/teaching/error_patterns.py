"""Errors that break an assumption of least squares. All have mean 0 and average variance 1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arguments import matched, number
from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import per_row
from islr_py.formula.values import column_of_numbers
from islr_py.numerics.random import RandomStream

_KINDS = ("normal", "skewed", "heavy-tailed", "unequal", "correlated", "grouped")
_TAKE_BY, _TAKE_RHO = _KINDS[3:], _KINDS[4:]
_RHO, _MOST_RHO = 0.5, 0.999
_GROUP_SIZE, _MOST_GROUPS = 8, 50


@dataclass(frozen=True, eq=False)
class ErrorPattern:
    """How the errors of ``rows``, which are positions among a fit's rows, are drawn.

    Correlated rows stand in their order. ``spreads`` are their standard deviations, and ``groups``
    their groups from 0. ``by`` names what the pattern follows, which ``is_given`` by the user or
    else a column of the model matrix.
    """

    kind: str
    rows: Ints
    by: str
    is_given: bool
    rho: float
    spreads: Floats | None = None
    groups: Ints | None = None

    @classmethod
    def of(
        cls, fit: Fit, rows: Ints, column: int, errors: str, by: PerRow, rho: float | None
    ) -> "ErrorPattern":
        """From the user's arguments. Without ``by``, the pattern follows this ``column``."""
        kind = matched(
            "errors", errors.replace("_", "-") if isinstance(errors, str) else errors, _KINDS
        )
        for name, value, kinds in [("by", by, _TAKE_BY), ("rho", rho, _TAKE_RHO)]:
            if value is not None and kind not in kinds:
                raise DataError(f"{name}= goes with errors= {' or '.join(map(repr, kinds))}.")
        least = -_MOST_RHO if kind == "correlated" else 0
        rho = number("rho", _RHO if rho is None else rho, least, _MOST_RHO)
        x = fit.frame.matrix[rows, column] if by is None else _values(fit, rows, by, kind)
        name = fit.design.columns[column] if by is None else by if isinstance(by, str) else "by"
        spreads = groups = None
        if kind == "unequal":
            spreads = _spreads(np.abs(x - x.mean()) if by is None else x, name, by is None)
        elif kind == "correlated":
            rows = rows[np.argsort(x, kind="stable")]
        elif kind == "grouped":
            groups = _neighbours(x) if by is None else pd.factorize(x)[0]
        return cls(kind, rows, name if np.ptp(x) else "", by is not None, rho, spreads, groups)

    def drawn(self, nsim: int, source: RandomStream) -> Floats:
        """A row of errors for each simulation."""

        def normals(width: int = len(self.rows)) -> Floats:
            return source.normal(nsim * width).reshape(nsim, width)

        z, rho = normals(), self.rho
        if self.kind == "skewed":  # Log-normal.
            z = (np.exp(z) - np.exp(0.5)) / np.sqrt(np.exp(2) - np.exp(1))
        elif self.kind == "heavy-tailed":  # Student's t on 3 df, whose variance is 3.
            z /= np.sqrt(sum(normals() ** 2 for _ in range(3)))
        elif self.kind == "correlated":
            from scipy.signal import lfilter

            z[:, 1:] *= np.sqrt(1 - rho**2)
            z = lfilter([1.0], [1.0, -rho], z)
        elif self.groups is not None:
            shared = normals(int(self.groups.max()) + 1)[:, self.groups]
            z = np.sqrt(rho) * shared + np.sqrt(1 - rho) * z
        return z if self.spreads is None else z * self.spreads


def _values(fit: Fit, rows: Ints, by: PerRow, kind: str) -> Floats:
    # As a Series, a column of identifiers is read as labels.
    given = fit.inputs.data.get(by, by) if isinstance(by, str) else by
    vector, _ = per_row(given, "by=", fit.inputs)
    vector = vector.take(fit.frame.positions[rows])
    if isinstance(vector, Factor) and kind != "unequal":
        values = vector.positions_from_one()
    else:
        values = column_of_numbers(vector, "by=")
    if not np.isfinite(values).all():
        raise DataError("by= must have a finite value in every row used.")
    return values


def _spreads(sizes: Floats, name: str, is_default: bool) -> Floats:
    if sizes.min() < 0:
        raise DataError("by= sets the errors' standard deviation, so it must not be negative.")
    if np.ptp(sizes) <= 1e-9 * sizes.max():
        cause = (
            f"Every row is equally far from the mean of {name}" if is_default else "by= is constant"
        )
        raise DataError(
            f"{cause}, so the errors would have equal variance. Say what their standard deviation "
            "follows, as in by=\"ifelse(g == 'a', 1, 3)\"."
        )
    return np.asarray(sizes / np.sqrt(np.mean(sizes**2)))


def _neighbours(x: Floats) -> Ints:
    """Groups of rows that are next to each other in x, where ignoring groups does harm."""
    n_groups = int(np.clip(len(x) // _GROUP_SIZE, 2, _MOST_GROUPS))
    return np.asarray(x.argsort(kind="stable").argsort() * n_groups // len(x))
