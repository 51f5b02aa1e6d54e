"""One error stratum: the model's columns as they vary there, and the tests of its terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, ratio
from islr_py.core.response_checks import numeric_response
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.terms import Term
from islr_py.models.aov.error_term import ErrorTerm
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.least_squares import LeastSquares, least_squares

# A column with less than this share of its length has only the projections' rounding errors.
ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Stratum:
    """``triangle`` has the cross-products of [X y] in its ``dimension`` degrees of freedom."""

    name: str
    dimension: int
    triangle: Floats

    @cached_property
    def columns(self) -> Ints:
        """The model's columns that vary here."""
        return np.flatnonzero(self.triangle[:, :-1].any(axis=0))

    @cached_property
    def whole(self) -> tuple[Ints, LeastSquares]:
        """The columns that can be estimated here, and their fit."""
        return self.solved(self.columns)

    @property
    def df(self) -> int:
        """The residual degrees of freedom."""
        return self.dimension - len(self.whole[0])

    @property
    def variance(self) -> float:
        """The residual mean square."""
        return self.whole[1].rss / self.df if self.df else np.nan

    def solved(self, columns: Ints) -> tuple[Ints, LeastSquares]:
        """Those of these columns that add something to the ones before them, and their fit."""
        columns, y = columns[np.isin(columns, self.columns)], self.triangle[:, -1]
        while True:
            solution = least_squares(self.triangle[:, columns], y, None, intercept=False)
            weak = solution.kept[solution.independence < ROUNDING]
            if not len(weak):
                return columns[solution.kept], solution
            columns = np.delete(columns, weak[0])

    def gain(self, design: Design, term: Term, given: Sequence[Term]) -> tuple[int, float]:
        """The df and the sum of squares that a term adds to those ``given``."""
        *before, own = (design.term_columns[":".join(each)] for each in [*given, term])
        if not np.isin(own, self.columns).any():
            return 0, 0.0
        kept, solution = self.solved(np.concatenate([*before, own]))
        effects = solution.effects[np.isin(kept, own)]
        return len(effects), float(effects @ effects)

    def table(self, design: Design, type: int = 1) -> pd.DataFrame:
        """Each term that varies here, with F = its mean square / the stratum's residual one."""
        terms, rows = design.terms, {}
        for k, (label, term) in enumerate(zip(terms.labels, terms.terms, strict=True)):
            if type == 1:
                effects = self.whole[1].effects[design.assign[self.whole[0]] == k]
                rows[label] = len(effects), float(effects @ effects)
            else:
                apart = [term, *(terms.containing(term) if type == 2 else [])]
                rows[label] = self.gain(design, term, [t for t in terms.terms if t not in apart])
        rows["Residuals"] = self.df, self.whole[1].rss
        table = pd.DataFrame(rows.values(), list(rows), ["Df", "Sum Sq"]).query("Df > 0")
        squares = (table["Sum Sq"] / table["Df"]).to_numpy()
        f = np.where(table.index == "Residuals", np.nan, ratio(squares, self.variance))
        p = f_upper(f, table["Df"].to_numpy(), self.df or np.nan)
        return table.assign(**{"Mean Sq": squares, "F value": f, "Pr(>F)": p})


def strata_of(error: ErrorTerm, frame: ModelFrame) -> tuple[Stratum, ...]:
    """The strata that have any degrees of freedom, for a frame of the same rows."""
    y = numeric_response(frame, "aov") - frame.offset_or_zeros
    both, found = np.column_stack([frame.matrix, y]), []
    least = ROUNDING * both.std(axis=0) + 1e-13 * np.abs(both.mean(axis=0))
    strata = zip(error.names, error.strata.dimensions, error.strata.parts(both), strict=True)
    for name, dimension, part in strata:
        if dimension:
            triangle = np.asarray(np.linalg.qr(part, mode="r"))
            triangle[:, np.linalg.norm(triangle, axis=0) <= least * np.sqrt(len(y))] = 0
            found.append(Stratum(name, int(dimension), triangle))
    return tuple(found)


def split_terms(design: Design, strata: Sequence[Stratum]) -> list[str]:
    """The terms that, beyond their margins, vary in more than one stratum."""
    split = []
    for term in design.terms.terms:
        margins = [other for other in design.terms.terms if set(other) < set(term)]
        if sum(stratum.gain(design, term, margins)[0] > 0 for stratum in strata) > 1:
            split.append(":".join(term))
    return split
