"""F tests of a linear mixed model's terms, with Satterthwaite's degrees of freedom.

The df of a joint test depend on how its hypothesis is written, so each is written as lmerTest
writes it (Kuznetsova, Brockhoff and Christensen, 2017).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric
from islr_py.formula.contrasts import Contrast
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import FunctionCall
from islr_py.formula.terms import Term
from islr_py.inference import nesting
from islr_py.inference.mixed_model import MixedModel
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.least_squares import least_squares

HEADERS = ["Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)"]


def f_table(
    fit: MixedModel, type: int, terms: Sequence[Term], as_car: bool = False
) -> pd.DataFrame:
    """F = Wald's statistic / its number of restrictions. Mean Sq is F σ².

    In car, f:x contains the factor f. In lmerTest it does not, so f is tested where x is 0.
    """
    estimates, rows = fit.estimates, []
    type = 1 if len(fit.design.terms.terms) == 1 else type  # A lone term has only one test.
    for matrix in _equal_weights(fit, terms) if type == 3 else _in_order(fit, type, terms, as_car):
        q = len(matrix)
        f = estimates.wald_statistic(matrix) / q if q else np.nan
        df, square = estimates.joint_df(matrix) if q else np.nan, f * fit.residual_sd**2
        rows.append((q * square, square, q, df, f, f_upper(f, q, df)))
    return pd.DataFrame(rows, [":".join(term) for term in terms], HEADERS, dtype=float)


def _in_order(fit: MixedModel, type: int, terms: Sequence[Term], as_car: bool) -> list[Floats]:
    """Types I and II: a term's rows of the unit triangle of X'X, after the terms before it."""
    design, kept = fit.design, fit.solution.kept
    every = design.terms.terms
    whole = least_squares(
        fit.frame.matrix, np.zeros(len(fit.frame)), intercept=design.terms.intercept
    )

    def numbers(term: Term) -> set[str]:
        return {label for label in term if not as_car and _is_plain_number(fit, label)}

    matrices = []
    for term in terms:
        later = list(every[every.index(term) + 1 :])
        if type == 2:
            later = [t for t in design.terms.containing(term) if numbers(t) == numbers(term)]
        before = nesting.columns_without(design, [term, *later])
        own = design.term_columns[":".join(term)]
        order = np.concatenate([before, own, np.setdiff1d(range(design.width), [*before, *own])])
        solution = whole.restricted_to(order)
        columns, triangle = order[solution.kept], solution.triangle[:-1, :-1]
        rows = np.zeros((len(columns), design.width))
        rows[:, columns] = triangle / triangle.diagonal()[:, None]
        rows[:, order[solution.aliased]] = rows[:, columns] @ solution.dependence
        rows = rows[np.isin(columns, own)][:, kept]
        plain = np.eye(len(kept))[np.isin(kept, own)]
        matrices.append(rows if later or type == 1 or len(rows) < len(plain) else plain)
    return matrices


def _is_plain_number(fit: MixedModel, label: str) -> bool:
    """lmerTest counts a matrix, such as poly(x, 2) or scale(x), with the factors."""
    match fit.design.terms.variables[label]:
        case FunctionCall(name) if canonical_name(name) == "scale":
            return False
    return isinstance(vector := fit.frame.variables[label], Numeric) and vector.values.ndim == 1


def _equal_weights(fit: MixedModel, terms: Sequence[Term]) -> list[Floats]:
    """Type III: differences from the first level, averaged equally over the other factors."""
    frame, intercept = fit.frame, fit.design.terms.intercept

    def coefficients_under(contrast: str) -> Floats:
        x = frame.with_design(fit.design.with_contrast(Contrast(contrast))).matrix
        if np.array_equal(x, frame.matrix):
            return np.eye(fit.rank)
        solution = least_squares(x, np.zeros(len(x)), intercept=intercept)
        return np.asarray(solution.inverse_factor @ (solution.whitened(x).T @ frame.matrix))

    by_sum, by_treatment = coefficients_under("sum"), coefficients_under("treatment")
    as_treatment = np.linalg.solve(by_treatment.T, by_sum.T).T
    columns = (fit.design.term_columns[":".join(term)] for term in terms)
    return [np.linalg.solve(as_treatment[np.ix_(own, own)], by_sum[own]) for own in columns]
