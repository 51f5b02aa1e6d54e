"""Tests of an additive model's terms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.errors import quietly
from islr_py.formula.terms import Term
from islr_py.inference.influence import ratio
from islr_py.inference.nesting import columns_of
from islr_py.numerics.distributions import f_or_chi_squared_upper, f_upper
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.gam.fit import GamFit

NO_CURVE = 1e-4


def parametric_table(fit: "GamFit") -> AnovaTable:
    """R's sequential F tests of the linear parts, with the curves held as fitted."""
    labels, solution = fit.design.terms.labels, fit.solution
    owners, size = fit.design.assign[solution.kept] + 1, len(labels) + 1
    pearson = float(fit.iterated.working_weights @ fit.working_residuals**2)
    df = np.append(np.bincount(owners, minlength=size)[1:], float(fit.df_residual))
    squares = np.append(np.bincount(owners, solution.effects**2, minlength=size)[1:], pearson)
    means = ratio(squares, df)
    f = np.append(ratio(means[:-1], means[-1]), np.nan)
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": means, "F value": f}
    table = pd.DataFrame(columns | {"Pr(>F)": f_upper(f, df, df[-1])}, [*labels, "Residuals"])
    return AnovaTable.of(table[np.append(df[:-1] > 0, True)], "Anova for Parametric Effects")


def nonparametric_table(fit: "GamFit") -> AnovaTable:
    """R's approximate test of each curve (Hastie, 1992).

    It needs fixed df, so a REML term has no statistic, and its p-value from ``curvature_tests``.
    """
    is_fixed = np.array([term.set_by != "REML" for term in fit.smooths.values()], dtype=bool)
    df = np.where(is_fixed & (fit.additive.df > NO_CURVE), fit.additive.df, np.nan)
    f = ratio(fit.additive.backfit.curve_squares() / df, fit.dispersion)
    p = f_or_chi_squared_upper(f, df, fit.test_df)
    p[~is_fixed] = [_curvature_test(fit, int(j)) for j in np.flatnonzero(~is_fixed)]
    columns = {"Npar Df": np.round(fit.additive.df, 1)}
    is_estimated = fit.family.estimates_dispersion
    columns |= {"Npar F": f, "Pr(F)": p} if is_estimated else {"Npar Chisq": f * df, "P(Chi)": p}
    labels = [*["(Intercept)"] * fit.design.terms.intercept, *fit.design.terms.labels]
    table = pd.DataFrame(columns, list(fit.smooths)).reindex(labels)
    return AnovaTable.of(table, "Anova for Nonparametric Effects")


def curvature_tests(fit: "GamFit") -> pd.Series:
    """For each smooth term, the p-value of the hypothesis that it is only its linear part."""
    p_values = [_curvature_test(fit, j) for j in range(len(fit.smooths))]
    return pd.Series(p_values, list(fit.smooths), dtype=float)


def marginal_table(fit: "GamFit") -> AnovaTable:
    """Wald tests of each term's linear part, after all the terms that do not contain it."""
    design, gains = fit.design, []
    for term, own in zip(design.terms.terms, design.term_columns.values(), strict=True):
        above = design.terms.containing(term)
        with_own, without = (
            _wald(fit, columns_of(design, terms)[int(design.terms.intercept) :])
            for terms in ([term, *above], above)
        )
        gain, df = with_own - without
        if fit.unbounded[own].any():
            gain = _deviance_without(fit, [term, *above]) - _deviance_without(fit, above)
        gains.append((gain, df or np.nan))
    gain, df = np.transpose(gains)
    f = ratio(gain / df, fit.dispersion)
    p = f_or_chi_squared_upper(f, df, fit.test_df)
    if fit.family.estimates_dispersion:
        columns = {"Df": df, "F value": f, "Pr(>F)": p}
    else:
        columns = {"Df": df, "Chisq": f * df, "Pr(>Chisq)": p}
    table = pd.DataFrame(columns, list(design.terms.labels))
    return AnovaTable.of(table, fit.headed("Type II tests; of a smooth term, only the linear part"))


def _curvature_test(fit: "GamFit", j: int) -> float:
    """The least p-value of term j's tests, with Bonferroni's correction."""
    squares, df = np.reshape(fit.additive.backfit.linearity_tests(j), (-1, 2)).T
    p = f_or_chi_squared_upper(ratio(squares, fit.dispersion), df, fit.test_df)
    return float(np.minimum(len(p) * p.min(), 1)) if len(p) else np.nan


def _wald(fit: "GamFit", columns: Ints) -> Floats:
    """b'V⁻¹b for these columns at dispersion 1, and their number."""
    solution = fit.solution
    at = np.flatnonzero(np.isin(solution.kept, columns))
    root = np.linalg.qr(solution.inverse_factor[at].T).R
    whitened = np.linalg.solve(root.T, solution.coefficients[solution.kept[at]])
    return np.array([whitened @ whitened, len(at)])


def _deviance_without(fit: "GamFit", terms: Sequence[Term]) -> float:
    """A refit on the same rows, for terms whose separation makes a Wald test useless."""
    if not terms:
        return fit.deviance()
    kept = fit.design.terms.keeping(term for term in fit.design.terms.terms if term not in terms)
    with quietly():
        return fit.fitted_again(kept.text, subset=fit.frame.positions).deviance()
