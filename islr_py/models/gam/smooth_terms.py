"""``s()`` and ``lo()`` in a formula.

As in R, each evaluates to its linear part, which goes in the model matrix. Its settings are
kept in the Design, for ``gam`` to add the curve.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arguments import number, positive, whole_number
from islr_py.arrays import Floats, ratio
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, FormulaError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions import Function
from islr_py.formula.syntax import FunctionCall
from islr_py.formula.terms import Terms
from islr_py.formula.values import Site, column_of_numbers, matrix, scalar
from islr_py.models.shared.smoother import predictors
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.local_regression import pooled, powers_of
from islr_py.numerics.penalised_splines import distinct_values
from islr_py.numerics.splines import natural_spline_basis
from islr_py.numerics.term_smoothers import LocalSmoother, Smoother, SplineSmoother

_MOST_DF = 200
_FEWEST_VALUES = 4
_KNOT_QUANTILES = np.linspace(0, 1, 6)


@dataclass(frozen=True)
class SmoothTerm:
    """A spline with ``df``, or by REML without; or, given a ``span``, a local regression."""

    label: str
    width: int = 1
    df: float | None = None
    span: float | None = None
    degree: int = 1

    @property
    def set_by(self) -> str:
        """What decides the smoothness: "df", "span" or "REML"."""
        return "span" if self.span is not None else "REML" if self.df is None else "df"

    def points(self, frame: ModelFrame) -> Floats:
        """The values smoothed over: a column for each variable."""
        return predictors.points_of(frame, [self.label])[:, : self.width]

    def smoother(self, frame: ModelFrame, weights: Floats) -> Smoother:
        """The smoother for the training rows, if they can support it."""
        points, weights = self.points(frame)[weights > 0], weights[weights > 0]
        if self.span is not None:
            if (fewest := min(len(np.unique(column)) for column in points.T)) < self.degree + 2:
                raise self._too_few_values(fewest, self.degree + 2)
            # As in R, the span of one variable is a share of its distinct values, not of the rows.
            points = np.unique(points)[:, None] if self.width == 1 else points
            predictors.refuse_small_span(self.label, self.span, points, self.degree)
            predictors.refuse_tied_neighbourhood(
                self.label, self.span, np.bincount(pooled(points)[1])
            )
            return LocalSmoother.of(points, self.span, self.degree)
        n_values = len(distinct_values(points[:, 0])[0])
        if n_values < _FEWEST_VALUES:
            raise self._too_few_values(n_values, _FEWEST_VALUES)
        if self.df is not None and self.df > n_values - 1:
            raise DataError(
                f"{self.label} asks for {self.df:g} degrees of freedom, but its variable has only "
                f"{n_values} distinct values. Use df={n_values - 1} or less."
            )
        return SplineSmoother.of(points[:, 0], weights, self.df)

    def _too_few_values(self, found: int, needed: int) -> DataError:
        return DataError(
            f"{self.label} needs a variable with at least {needed} distinct values, not {found}. "
            "Enter it as a plain term or a factor."
        )


def _spline_term(site: Site, x: Vector, df: Vector | None = None) -> Vector:
    """``s(x, df)``."""
    if df is not None and len(df) > 1:
        raise DataError("a spline takes one variable. For a surface, use lo(x, z).")
    values = _smoothable(x)
    chosen = None if df is None else number("df", scalar(df, "df"), 1, _MOST_DF)
    site.learn(lambda: SmoothTerm(site.text, df=chosen))
    return Numeric(values)


def _local_term(
    site: Site,
    x: Vector,
    z: Vector | None = None,
    *,
    span: Vector | None = None,
    degree: Vector | None = None,
) -> Vector:
    """``lo(x, span=, degree=)`` and ``lo(x, z, ...)``."""
    if z is not None and len(z) != len(x):
        raise DataError("the span must be named: lo(x, span=0.5).")
    points = np.column_stack([_smoothable(vector) for vector in (x, z) if vector is not None])
    width, order = points.shape[1], whole_number("degree", scalar(degree, "degree", 1), 1, 2)
    share = positive("span", scalar(span, "span", 0.5))
    site.learn(lambda: SmoothTerm(site.text, width, span=share, degree=order))
    # R's order and names: squares before the product, each named by its powers.
    powers = sorted(powers_of(width, order), key=lambda term: (len(term), len(set(term))))
    names = ["".join(str(term.count(k)) for k in range(width)) for term in powers]
    if order == 1:
        written = [name for name in site.argument_names if name not in ("span", "degree")]
        names = [name or str(k) for k, name in enumerate(written[:width], start=1)]
    return matrix(np.column_stack([points[:, term].prod(axis=1) for term in powers]), names)


SPECIALS: dict[str, Function] = {"s": _spline_term, "lo": _local_term}


def smooth_terms(frame: ModelFrame) -> dict[str, SmoothTerm]:
    """The formula's smooth terms by label. Each must stand on its own."""
    design, terms = frame.design, frame.design.terms
    found = {text: state for text, state in design.learnt.items() if isinstance(state, SmoothTerm)}
    combined = {label for term in terms.terms if len(term) > 1 for label in term}
    misplaced = [node for label, node in terms.variables.items() if label in combined]
    misplaced += [inner for node in terms.variables.values() for inner in list(node.walk())[1:]]
    for outer in (terms.formula.response, *terms.offsets):
        misplaced += list(outer.walk()) if outer else []
    for node in misplaced:
        if isinstance(node, FunctionCall) and node.text in found:
            raise FormulaError(
                f"{node.text} must be a term on its own. For a surface use lo(x, z); for a curve "
                "in each group use ns(x, df) * group.",
                terms.formula.source,
                node.span,
            )
    return {label: found[label] for label in terms.labels if label in found}


def has_smooth_terms(terms: Terms) -> bool:
    """Whether a formula uses ``s()`` or ``lo()``."""
    nodes = terms.formula.right.walk()
    return any(isinstance(node, FunctionCall) and node.function in SPECIALS for node in nodes)


def _smoothable(vector: Vector) -> Floats:
    if isinstance(vector, Factor):
        raise DataError("a factor cannot be smoothed. Enter it as a plain term.")
    return column_of_numbers(vector)


def concurvity(
    frame: ModelFrame,
    weights: Floats,
    smooths: Mapping[str, SmoothTerm],
    effects: Mapping[str, Floats],
) -> pd.Series:
    """R² of each fitted smooth on the other terms, with 5-df natural splines for their curves."""
    bends = {
        label: [_spline_columns(x) for x in term.points(frame).T] for label, term in smooths.items()
    }
    shares = {}
    for label in smooths:
        linear = np.delete(frame.matrix, frame.design.term_columns[label], axis=1)
        slopes = linear[:, int(frame.design.terms.intercept) :]
        others = [block for other in bends if other != label for block in bends[other]]
        x = np.column_stack([np.ones(len(frame)), slopes, *others])
        solution = least_squares(x, effects[label], weights, intercept=True)
        explained = float(np.sum(solution.effects[1:] ** 2))
        shares[label] = float(ratio(explained, explained + solution.rss))
    return pd.Series(shares, dtype=float)


def _spline_columns(x: Floats) -> Floats:
    knots = np.unique(np.quantile(x, _KNOT_QUANTILES))
    return natural_spline_basis(x, knots[1:-1], (knots[0], knots[-1]))
