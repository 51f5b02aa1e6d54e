"""Tests of an additive model's terms, and of nested additive models."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import matched
from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError, quietly, warn
from islr_py.formula.syntax import Call
from islr_py.formula.terms import Term
from islr_py.models.generalised.fit import GlmFit
from islr_py.models.linear.core import LinearCore
from islr_py.models.linear.influence import ratio
from islr_py.models.linear.nesting import columns_of, require_nested, scope_terms
from islr_py.models.smoothers.smooth_terms import SPECIALS, SmoothTerm
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.families import Family, family_named
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.splines import natural_spline_basis
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.smoothers.gam_fit import GamFit

_NO_CURVE = 1e-4
_CONCURVITY_KNOTS = np.linspace(0, 1, 6)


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
    df = np.where(is_fixed & (fit.additive.df > _NO_CURVE), fit.additive.df, np.nan)
    f = ratio(fit.additive.backfit.curve_squares() / df, fit.dispersion)
    p = _upper(fit, f, df)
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
    names = ("F value", "Pr(>F)") if fit.family.estimates_dispersion else ("Chisq", "Pr(>Chisq)")
    columns = {
        "Df": df,
        names[0]: f if names[0] == "F value" else f * df,
        names[1]: _upper(fit, f, df),
    }
    table = pd.DataFrame(columns, list(design.terms.labels))
    return AnovaTable.of(table, fit.headed("Type II tests; of a smooth term, only the linear part"))


def comparison_table(fits: Sequence[LinearCore], test: str | None) -> AnovaTable:
    """Each model against the one before, on the dispersion of the largest."""
    if not all(isinstance(fit, LinearCore) for fit in fits):
        raise DataError("anova() compares a gam only with lm, glm and gam fits. Name test=.")
    test = matched("test", test or "Chisq", ["Chisq", "LRT", "F", "none"])
    if len({_family(fit) for fit in fits}) > 1:
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    require_nested(fits)
    _require_nested_curves(fits)
    residual_df, deviance = np.array([[fit.df_residual, fit.deviance()] for fit in fits]).T
    df, gain = (-np.diff(values, prepend=np.nan) for values in (residual_df, deviance))
    tested_df = np.where(np.abs(df) > _NO_CURVE, np.abs(df), np.nan)
    if any(term.set_by == "REML" for fit in fits for term in _smooths(fit).values()):
        # REML can leave a curve next to no df, against which any gain would look large.
        tested_df = np.maximum(np.abs(df), 1)
        warn(
            "These p-values ignore that REML chose some smoothness from the same data, so they can "
            "be too small. To test a curve, read its line in summary()."
        )
    largest = fits[int(residual_df.argmin())]
    scaled = ratio(gain * np.sign(df), largest.dispersion)
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviance, "Df": df, "Deviance": gain}
    if test == "F":
        columns |= {
            "F": scaled / tested_df,
            "Pr(>F)": _upper(largest, scaled / tested_df, tested_df),
        }
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_upper(scaled, tested_df)
    models = "\n".join(f"Model {k}: {fit.formula}" for k, fit in enumerate(fits, start=1))
    table = pd.DataFrame(columns, [str(k + 1) for k in range(len(fits))])
    return AnovaTable.of(table, f"Analysis of Deviance Table\n\n{models}")


def concurvity(fit: "GamFit") -> pd.Series:
    """R² of each fitted smooth on the other terms, with 5-df natural splines for their curves."""
    frame, weights = fit.frame, fit.iterated.working_weights
    bends = {
        label: [_spline_columns(x) for x in term.points(frame).T]
        for label, term in fit.smooths.items()
    }
    shares = {}
    for label in fit.smooths:
        linear = np.delete(frame.matrix, fit.design.term_columns[label], axis=1)
        others = [block for other in bends if other != label for block in bends[other]]
        x = np.column_stack(
            [np.ones(len(frame)), linear[:, int(fit.design.terms.intercept) :], *others]
        )
        solution = least_squares(x, fit.term_effect(frame, label), weights, intercept=True)
        explained = float(np.sum(solution.effects[1:] ** 2))
        shares[label] = float(ratio(explained, explained + solution.rss))
    return pd.Series(shares, dtype=float)


def has_smooth_terms(fit: "GamFit", scope: str | Sequence[str]) -> bool:
    """Whether a scope for ``add1`` uses ``s()`` or ``lo()``."""
    nodes = scope_terms(fit.design.terms, scope).formula.right.walk()
    return any(isinstance(node, Call) and node.function in SPECIALS for node in nodes)


def _upper(fit: LinearCore, f: Floats, df: Floats) -> Floats:
    """P(F > f), where the dispersion may be known."""
    is_known = np.isinf(fit.test_df)
    return np.asarray(chi_squared_upper(f * df, df) if is_known else f_upper(f, df, fit.test_df))


def _curvature_test(fit: "GamFit", j: int) -> float:
    """The least p-value of term j's tests, with Bonferroni's correction."""
    squares, df = np.reshape(fit.additive.backfit.linearity_tests(j), (-1, 2)).T
    p = _upper(fit, ratio(squares, fit.dispersion), df)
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
        return fit.update(kept.text, subset=fit.frame.positions).deviance()


def _family(fit: LinearCore) -> Family:
    return fit.family if isinstance(fit, GlmFit) else family_named("gaussian")


def _smooths(fit: LinearCore) -> Mapping[str, SmoothTerm]:
    return getattr(fit, "smooths", {})


def _require_nested_curves(fits: Sequence[LinearCore]) -> None:
    """Refuse unless each curve of a model has one at least as flexible in its larger neighbour."""
    for k, pair in enumerate(pairwise(fits), start=1):
        if not any(_curves_lie_within(*order) for order in (pair, pair[::-1])):
            raise DataError(
                f"Models {k} and {k + 1} are not nested: each has a curve or term that the other "
                "cannot follow, so the test would mean nothing. Use compare() or aic()."
            )


def _curves_lie_within(small: LinearCore, large: LinearCore) -> bool:
    def covers(outer: SmoothTerm, inner: SmoothTerm) -> bool:
        wide, narrow = outer.points(large.frame).T, inner.points(small.frame).T
        if not all(any(np.array_equal(x, z) for z in wide) for x in narrow):
            return False
        if outer.df is not None and inner.df is not None:
            return outer.df >= inner.df
        if outer.span is None or inner.span is None or outer.width > inner.width:
            return True
        return outer.span <= inner.span or outer.degree > inner.degree

    has_fewer = small.solution.rank <= large.solution.rank
    outers = _smooths(large).values()
    return has_fewer and all(
        any(covers(o, inner) for o in outers) for inner in _smooths(small).values()
    )


def _spline_columns(x: Floats) -> Floats:
    knots = np.unique(np.quantile(x, _CONCURVITY_KNOTS))
    return natural_spline_basis(x, knots[1:-1], (knots[0], knots[-1]))
